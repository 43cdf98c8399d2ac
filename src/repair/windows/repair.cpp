#include "repair/windows/repair.hpp"

#include <algorithm>

#include "audit/windows/checks.hpp"
#include "audit/windows/names.hpp"
#include "base/error.hpp"
#include "base/process.hpp"
#include "binary/pe/editor.hpp"
#include "repair/checks.hpp"
#include "repair/include.hpp"
#include "repair/windows/layout.hpp"

namespace felloe::repair::windows {
namespace {

using audit::Source;
using audit::windows::dll_kind;
using audit::windows::Edge;
using audit::windows::Graph;
using audit::windows::Kind;
using Way = Supplied::Way;

// Stripping would cost a signed file its signature.
bool can_strip(ByteView bytes) {
  if (!pe::is_image(bytes)) return false;
  const pe::File file(bytes);
  return file.header().symbol_table != 0 && file.certificates().empty();
}

// strip stamps the file with the time unless it is told one.
fs::path stripped_copy(const fs::path& file, const RepairOptions& options, const TempDir& scratch) {
  const MappedFile mapped(file);
  if (!can_strip(mapped.view())) return file;
  fs::path copy = scratch.path() / unique_name();
  Variables variables = current_variables();
  variables["SOURCE_DATE_EPOCH"] = std::to_string(pe::File(mapped.view()).header().timestamp);
  capture(
      {{options.strip_program, "-s", "-o", copy.string(), fs::absolute(file).string()}, variables});
  return copy;
}

void strip_members(wheel::Wheel& wheel, const RepairOptions& options, const TempDir& scratch) {
  for (const wheel::Member& member : wheel.members()) {
    if (!audit::windows::matches_any({"*.pyd", "*.dll", "*.exe"}, member.name) ||
        glob_match_any(options.ignore, member.name)) {
      continue;
    }
    within("cannot strip " + member.name, [&] {
      if (!can_strip(wheel.content(member.name))) return;
      const fs::path file = scratch.path() / unique_name();
      write_file(file, wheel.content(member.name).text());
      wheel.replace_with_file(member.name, stripped_copy(file, options, scratch));
    });
  }
}

class Repairer {
 public:
  Repairer(wheel::Wheel& wheel, const RepairOptions& options, const TempDir& scratch)
      : wheel_(wheel),
        options_(options),
        scratch_(scratch),
        graph_(wheel, graph_options()),
        packages_(wheel, options.windows.namespace_packages),
        folder_(wheel.name().distribution + options.folder_suffix) {}

  RepairResult run() {
    for (const std::string& request : options_.include) include(request);
    graph_.resolve();
    check();
    note_libraries();
    check_requirements(wheel_, graph_.distributions(), result_);
    apply(lay_out(graph_, packages_, folder_, options_.windows));
    if (options_.update_tags && !graph_.images().empty() &&
        !has(wheel_.name().platform_tags, graph_.platform())) {
      wheel_.set_platform_tags({graph_.platform()});
    }
    result_.platforms = wheel_.name().platform_tags;
    std::ranges::sort(result_.platforms);
    result_.oldest_policy = graph_.platform();
    std::ranges::stable_sort(result_.supplied, {}, &Supplied::way);
    return std::move(result_);
  }

 private:
  audit::windows::GraphOptions graph_options() const {
    audit::windows::GraphOptions graph{.search_path = options_.windows.dll_path,
                                       .exclude = options_.exclude,
                                       .ignore = options_.ignore,
                                       .from_wheels = options_.from_wheels,
                                       .site_packages = options_.site_packages};
    if (audit::windows::is_windows_platform(options_.platform)) graph.platform = options_.platform;
    for (const fs::path& folder : options_.library_path) graph.search_path.push_back(folder);
    for (const fs::path& folder : graph.search_path) graph.site_packages.push_back(folder);
    graph.prepare = [this](const fs::path& file) {
      const fs::path prepared = options_.prepare_library ? options_.prepare_library(file) : file;
      return options_.strip ? stripped_copy(prepared, options_, scratch_) : prepared;
    };
    return graph;
  }

  // "SOURCE[=TARGET]", or names of DLLs divided as in PATH.
  void include(const std::string& request) {
    const bool path = request.find_first_of("/\\=") != request.npos;
    if (const Strings names = split(replace_all(request, ":", ";"), ";");
        !path && names.size() > 1) {
      for (const std::string& name : names) include(name);
      return;
    }
    if (request.empty()) return;
    const std::size_t equals = fs::exists(request) ? request.npos : request.rfind('=');
    std::string source = request.substr(0, equals);
    while (source.size() > 1 && source.ends_with('/')) source.pop_back();
    std::string target = packages_.inits().empty() ? "./" : folder_ + "/";
    if (equals != request.npos) target = request.substr(equals + 1);
    std::vector<fs::path> files = graph_.locate(source);
    if (files.empty()) files = matching_paths(fs::absolute(source));
    const auto has_it = [&](const Image& image) {
      return audit::windows::matches_any({source}, image.file_name());
    };
    if (files.empty() && std::ranges::none_of(graph_.images(), has_it)) {
      throw Error(fmt::format("cannot find {}, which is to be included", source),
                  "give its path, or its folder with --add-path");
    }
    for (const fs::path& file : files) {
      const bool into = target.ends_with('/') || source.find_first_of("*?[") != source.npos ||
                        (file.has_extension() && !fs::path(target).has_extension());
      const fs::path member = into ? fs::path(target) / file.filename() : fs::path(target);
      std::vector<IncludedItem> items;
      add_tree(items, file, member.lexically_normal().generic_string());
      for (const IncludedItem& item : items) include(item);
    }
  }

  void include(const IncludedItem& item) {
    const std::string name = item.path.filename().string();
    if (dll_kind(name, Kind::driver)) {
      fail("cannot include {}: it belongs to the driver of the machine that runs the wheel", name);
    }
    if (!included_.insert(item.member).second) return;
    if (wheel_.find(item.member)) {  // an earlier repair may have put it there, and edited it
      if (pe::has_magic(wheel_.head(item.member))) return;
      if (wheel_.digest(item.member) == sha256_of_file(item.path)) return;
      fail("cannot include {} as {}, which is another file already", item.path, item.member);
    }
    if (Image* image = graph_.include(item.path, item.member)) {
      image->preloaded = item.named;
    } else {
      add_data(item.path, item.member);
    }
  }

  void add_data(const fs::path& file, const std::string& member) {
    wheel_.add_file(member, file, {}, 0644);
    result_.supplied.push_back(
        {Way::included, file.filename().string(), file.string(), member, fs::file_size(file)});
  }

  void check() {
    audit::Findings findings = audit::windows::check(graph_);
    const auto gpu = audit::windows::gpu_files(graph_, !options_.gpu_targets.empty(), findings);
    Strings errors;
    bool missing = false;
    for (const audit::Finding& finding : findings) {
      const std::string line(trim(finding.file + " " + finding.message));
      (finding.level == audit::Level::error ? errors : result_.warnings).push_back(line);
      missing |= finding.id == "missing-library";
    }
    if (!errors.empty()) {
      refuse("it would not load on " + graph_.platform(), errors,
             !missing            ? ""
             : options_.hermetic ? "add the DLL to the build's environment, or exclude it"
                                 : "give the DLL's folder with --add-path, or say who supplies it "
                                   "with --from-wheel or --exclude");
    }
    if (graph_.images().empty() && !options_.allow_no_binaries) {
      refuse("it has no Windows library or program to repair", result_.warnings,
             "a pure Python wheel needs no repair; --allow-pure-python-wheel lets it through");
    }
    gpu::Code all;
    for (const audit::GpuFile& file : gpu) all.add(file.code);
    for (const gpu::Target& target : all.targets) result_.gpu_targets.push_back(target.name);
    if (const Strings lines = audit::missing_gpu_targets(gpu, options_.gpu_targets);
        !lines.empty()) {
      refuse("a GPU target is missing", lines,
             "name it to the compiler, as with CMAKE_CUDA_ARCHITECTURES or --offload-arch");
    }
  }

  void note_libraries() {
    std::set<std::string> noted;
    for (const Image& image : graph_.images()) {
      result_.binaries += image.shipped() ? 1 : 0;
      for (const Edge& edge : image.edges) {
        const bool driver = edge.source == Source::driver;
        result_.links_gpu |= driver || dll_kind(edge.name, Kind::gpu);
        result_.links_driver |= driver && edge.how != Edge::How::delay;
        if (!noted.insert(audit::windows::dll_key(edge.name)).second) continue;
        if (driver) result_.supplied.push_back({Way::driver, edge.name});
        if (edge.source == Source::excluded) result_.supplied.push_back({Way::excluded, edge.name});
        if (edge.source == Source::distribution) {
          result_.supplied.push_back({Way::from_wheel, edge.name, edge.target->distribution, "",
                                      edge.target->pe.bytes().size()});
        }
        const auto hidden = dll_kind(edge.name, Kind::dispatcher);
        if (hidden && edge.source == Source::outside && options_.include.empty()) {
          result_.warnings.push_back(fmt::format(
              "{} opens {} at run time; add what it needs with --include", edge.name, *hidden));
        }
      }
    }
  }

  pe::Rewrite rewrite_of(const Image& image, const Layout& layout) {
    constexpr std::uint16_t search_beside = 0x100, search_added = 0x400 | 0x1000;
    pe::Changes changes;
    const auto config = within(image.name(), [&] { return pe::load_config(image.pe); });
    const std::uint16_t flags = config ? config->dependent_load_flags : 0;
    const bool narrowed = (flags & search_beside) == 0 || (flags & search_added) == 0;
    for (const Edge& edge : image.edges) {
      const auto renamed = layout.new_names.find(edge.target);
      if (renamed != layout.new_names.end()) changes.renames[to_lower(edge.name)] = renamed->second;
      // Files that came together were made to find each other as they are.
      const bool together =
          edge.source == Source::wheel && image.source == Source::wheel && !edge.target->included;
      changes.clear_dependent_load_flags |= narrowed && edge.target != nullptr && !together;
    }
    pe::Rewrite rewrite = within(image.name(), [&] { return pe::plan_rewrite(image.pe, changes); });
    if (rewrite.edit.empty()) return rewrite;
    if (!options_.may_edit) fail("{} would have to be edited", image.name());
    if (!image.pe.certificates().empty()) {
      result_.warnings.push_back(
          fmt::format("{} loses its signature, because its imports change", image.name()));
    }
    return rewrite;
  }

  fs::path written(const Image& image, const pe::Rewrite& rewrite) const {
    fs::path path = scratch_.path() / unique_name();
    AtomicFile file(path);
    for (const ByteView piece :
         edited_pieces(image.pe.bytes().sub(0, rewrite.kept), rewrite.edit)) {
      file.write(piece);
    }
    file.commit();
    return path;
  }

  void add_image(const std::string& member, const Image& image, const pe::Rewrite& rewrite) {
    if (image.prepared.empty() || rewrite.kept != image.pe.bytes().size()) {
      wheel_.add_file(member, written(image, rewrite));
    } else {
      wheel_.add_file(member, image.prepared, rewrite.edit, 0755, sha256(image.pe.bytes()));
    }
    if (image.file.empty()) {
      result_.warnings.push_back(
          fmt::format("{} is copied to {}, where Windows can find it", image.member, member));
      return;
    }
    result_.supplied.push_back({image.included ? Way::included : Way::bundled, image.file_name(),
                                image.name(), member, image.pe.bytes().size()});
    for (const auto& [wanted, extension] : {std::pair(options_.windows.include_symbols, ".pdb"),
                                            std::pair(options_.windows.include_imports, ".lib")}) {
      if (!wanted) continue;
      const fs::path file = fs::path(image.file).replace_extension(extension);
      const std::string name = (fs::path(member).parent_path() / file.filename()).generic_string();
      if (fs::is_regular_file(file) && !wheel_.find(name)) add_data(file, name);
    }
  }

  void apply(const Layout& layout) {
    extend(result_.warnings, layout.warnings);
    std::map<const Image*, pe::Rewrite> rewrites;
    for (const Image& image : graph_.images()) {
      if (!image.shipped()) continue;
      const pe::Rewrite& rewrite = rewrites[&image] = rewrite_of(image, layout);
      if (image.source != Source::wheel || rewrite.edit.empty()) continue;
      if (rewrite.kept == image.pe.bytes().size()) {
        wheel_.patch(image.member, rewrite.edit);
      } else {
        wheel_.replace_with_file(image.member, written(image, rewrite));
      }
    }
    for (const auto& [member, image] : layout.added) {
      if (options_.hermetic && !image->file.empty() && !image->included &&
          std::ranges::none_of(options_.origins, [file = image->file](const fs::path& origin) {
            return is_inside(file, origin);
          })) {
        fail("{} is not part of the build's environment", image->file);
      }
      add_image(member, *image, rewrites.at(image));
    }
    for (const std::string& member : layout.loaders) add_module_loader(wheel_, member);
    (options_.windows.custom_patch ? write_custom_hooks : write_hooks)(wheel_, layout.hooks);
  }

  wheel::Wheel& wheel_;
  const RepairOptions& options_;
  const TempDir& scratch_;
  Graph graph_;
  audit::windows::Packages packages_;
  std::string folder_;
  std::set<std::string> included_;
  RepairResult result_;
};

}  // namespace

bool applies(const wheel::Wheel& wheel, const RepairOptions& options) {
  return audit::windows::is_windows_platform(options.platform) ||
         audit::windows::is_windows_wheel(wheel.name());
}

RepairResult repair(wheel::Wheel& wheel, const RepairOptions& options) {
  if (!options.platform.empty() && !audit::windows::is_windows_platform(options.platform)) {
    fail("it is a Windows wheel, and cannot be {}", options.platform);
  }
  const TempDir scratch;
  if (options.strip) strip_members(wheel, options, scratch);
  return Repairer(wheel, options, scratch).run();
}

}  // namespace felloe::repair::windows
