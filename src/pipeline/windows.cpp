#include "pipeline/windows.hpp"

#include <algorithm>
#include <set>

#include "audit/windows/names.hpp"
#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/interrupt.hpp"
#include "base/json.hpp"
#include "base/log.hpp"
#include "binary/pdb/file.hpp"
#include "environment/host.hpp"
#include "pipeline/leftovers.hpp"
#include "recipe/placeholders.hpp"
#include "store/tree.hpp"
#include "symbols/pdbs.hpp"
#include "wheel/wheel.hpp"

namespace felloe::pipeline {
namespace {

// The DLLs and PDBs that a build has left, by their names in lower case.
class Leftovers {
 public:
  void search(const fs::path& folder) {
    std::error_code absent;
    for (const auto& entry : fs::directory_iterator(folder, absent)) {
      const fs::path& path = entry.path();
      const std::string name = to_lower(path.filename().string());
      if (entry.is_directory() && !entry.is_symlink()) {
        if (!has({"venv", ".git"}, name) && !name.starts_with("windows-numpy")) search(path);
      } else if (name.ends_with(".dll") || name.ends_with(".pdb")) {
        files_[name].insert(path);
      }
    }
  }

  void need_those_of(ByteView bytes) try {
    if (!pe::is_image(bytes)) return;
    const pe::File file(bytes);
    if (const auto view = pe::code_view(file)) add_pdb(*view);
    Strings names = pe::exports(file).forwarded_to;
    for (const pe::Import& import : file.imports()) names.push_back(import.name);
    for (const std::string& name : names) add_dll(audit::windows::dll_key(name), file.platform());
  } catch (const Error& error) {
    check_interrupt();  // a binary that cannot be read is for the repair to judge
    if (error.code() == ExitCode::usage) throw Error(error.what(), error.hint());
  }

  void add_dll(const std::string& name, std::string_view platform) {
    if (!known.insert(name).second) return;
    std::map<Digest, fs::path> kinds;
    for (const fs::path& path : files_[name]) {
      const MappedFile mapped(path);
      if (pe::is_image(mapped.view()) && pe::File(mapped.view()).platform() == platform) {
        kinds.emplace(sha256(mapped.view()), path);
      }
    }
    std::optional<fs::path> chosen;
    for (const auto& [digest, path] : kinds) {
      const bool named = std::ranges::count(preferred, path.parent_path()) != 0;
      if (kinds.size() == 1 || named) chosen = path;
    }
    if (!chosen && !kinds.empty()) {
      throw Error(fmt::format("the build left {} different files called {}", kinds.size(), name),
                  "name the folder of the right one in repair.library-path", ExitCode::usage);
    }
    if (!chosen) return;
    store::add_to_tree(libraries, fs::canonical(*chosen), chosen->filename().string());
    need_those_of(MappedFile(*chosen).view());
  }

  std::vector<fs::path> preferred;
  std::set<std::string> known;
  store::Tree libraries, pdbs;

 private:
  void add_pdb(const pe::CodeView& view) {
    for (const fs::path& path : files_[to_lower(view.file_name())]) {
      const MappedFile mapped(path);
      if (!pdb::has_magic(mapped.view()) || pdb::File(mapped.view()).id() != view.id) continue;
      return store::add_to_tree(pdbs, fs::canonical(path), view.id.key() + "/" + view.file_name());
    }
  }

  std::map<std::string, std::set<fs::path>> files_;
};

// The copy of the source knows its commit, but not where it came from.
void write_checkout(Workspace& workspace, const fs::path& file) {
  const auto copy = symbols::read_checkout(workspace.source(), workspace.source().string());
  if (!copy || !fs::exists(workspace.source() / ".git")) return;
  const auto original = symbols::read_checkout(workspace.spec("root"), "/");
  const bool mapped = workspace.build().environment.kind == "conda";
  write_file(file, compact_json({{"recorded", mapped ? recorded_work_folder + std::string("/source")
                                                     : copy->recorded},
                                 {"commit", copy->commit},
                                 {"remote", original ? original->remote : ""},
                                 {"files", copy->files}}));
}

}  // namespace

bool is_for_windows(const recipe::Build& build) {
  return audit::windows::is_windows_platform(build.platform);
}

void keep_windows_leftovers(Workspace& workspace, const environment::Environment& environment,
                            const fs::path& wheel_file) {
  const recipe::Build& build = workspace.build();
  Variables& trees = workspace.result().trees;
  Leftovers found;
  if (trees.contains("libraries")) found.libraries = store::load_tree(trees["libraries"]);
  found.search(workspace.folder());
  if (build.environment.in_place) found.search(workspace.source());
  for (const std::string& folder : build.repair.library_path) {
    const fs::path path = workspace.project() / environment.expand(folder) / "";
    found.preferred.push_back(path.lexically_normal().parent_path());
  }
  const auto wheel = wheel::Wheel::open_lazily(wheel_file);
  for (const wheel::Member& member : wheel.members()) {
    found.known.insert(to_lower(fs::path(member.name).filename().string()));
  }
  for (const wheel::Member& member : wheel.members()) {
    if (pe::has_magic(wheel.head(member.name))) found.need_those_of(wheel.content(member.name));
  }
  for (const std::string& name : build.repair.include)
    found.add_dll(to_lower(name), build.platform);
  if (!found.libraries.empty()) trees["libraries"] = store::save_tree(found.libraries);

  if (build.symbols.level == "none") return;
  const fs::path checkout = workspace.folder() / "tmp/checkout.json";
  write_checkout(workspace, checkout);
  if (fs::exists(checkout)) store::add_to_tree(found.pdbs, checkout, "checkout.json");
  if (!found.pdbs.empty()) trees["pdbs"] = store::save_tree(found.pdbs);
}

void add_windows_options(const environment::Environment& environment,
                         repair::RepairOptions& options) {
  const recipe::Build& build = environment.build();
  std::vector<fs::path>& folders = options.windows.dll_path;
  for (const fs::path& folder : options.library_path) {
    folders.push_back(folder);
    if (folder.filename() == "lib") folders.push_back(folder.parent_path() / "bin");
  }
  if (!environment.toolchain().hermetic) {
    for (const fs::path& folder : environment::folders_in(environment.variables(), "PATH")) {
      folders.push_back(folder);
    }
  }
  options.origins.insert(options.origins.end(), folders.begin(), folders.end());
  options.windows.no_mangle = build.repair.no_mangle;
  options.windows.namespace_packages = build.repair.namespace_packages;
}

authenticode::AuthenticodeOptions authenticode_options(const recipe::Build& build,
                                                       const fs::path& recipe_folder) {
  const recipe::Authenticode& settings = build.authenticode;
  if (!is_for_windows(build)) return {};
  return {.files = settings.files,
          .key = recipe::recipe_path(recipe_folder, settings.key),
          .certificate = recipe::recipe_path(recipe_folder, settings.certificate),
          .timestamp_url = settings.timestamp_url,
          .command = recipe::fill(settings.command, {{"recipe", recipe_folder.string()}},
                                  recipe::Syntax::shell)};
}

void keep_dwarf(Workspace& workspace, const wheel::Wheel& wheel) {
  for (const wheel::Member& member : wheel.members()) {
    if (!pe::has_magic(wheel.head(member.name)) || !pe::is_image(wheel.content(member.name)) ||
        glob_match_any(workspace.build().repair.ignore, member.name)) {
      continue;
    }
    within(member.name, [&] {
      const pe::File file(wheel.content(member.name));
      const auto view = pe::code_view(file);
      if (!view || std::ranges::count(file.sections(), ".debug_info", &pe::Section::name) == 0)
        return;
      const std::string id = to_lower(view->id.key().substr(0, 32));
      write_file(workspace.folder() / "symbols/buildid" / id / "debuginfo", file.bytes().text());
    });
  }
}

void sign_and_store_pdbs(Workspace& workspace, wheel::Wheel& wheel,
                         const repair::RepairResult& repaired) {
  const recipe::Build& build = workspace.build();
  const fs::path recipe_folder = workspace.spec("recipe folder");
  const authenticode::AuthenticodeOptions signing = authenticode_options(build, recipe_folder);
  if (signing.wanted() && repaired.binaries != 0) {
    log_stage("signing the binaries");
    for (const fs::path& file : {signing.key, signing.certificate}) {
      if (!file.empty()) workspace.observe_path(file);
    }
    log_line(trim(render(authenticode::sign_binaries(wheel, signing))));
  }
  if (build.symbols.level == "none") return;

  symbols::PdbOptions options{.store = workspace.folder() / "symbols",
                              .supplied = repaired.supplied,
                              .ignore = build.repair.ignore,
                              .source_url = build.symbols.source_url};
  const fs::path kept = workspace.check_out("compile", "pdbs");
  for (const std::string& name : find_matches(kept, "*/*")) options.built.push_back(kept / name);
  for (const std::string& pattern : build.symbols.pdbs) {
    options.search.push_back(recipe::recipe_path(recipe_folder, pattern).string());
  }
  if (fs::exists(kept / "checkout.json")) {
    const Json json = read_json(kept / "checkout.json");
    options.checkouts = {{json.at("recorded").text(), json.at("commit").text(),
                          json.at("remote").text(), json.at("files").get<Strings>()}};
  }
  symbols::PdbResult result = symbols::store_pdbs(wheel, options);
  extend(workspace.result().warnings, std::exchange(result.warnings, {}));
  log_line(trim(render(result)));
}

}  // namespace felloe::pipeline
