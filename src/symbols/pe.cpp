#include "symbols/pe.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "binary/pdb/file.hpp"
#include "store/blobs.hpp"
#include "store/tree.hpp"
#include "symbols/pdbs.hpp"
#include "wheel/wheel.hpp"

namespace felloe::symbols {
namespace {

// Picks, from the PDBs that a build left, those that belong to given binaries.
class PdbCollector {
 public:
  explicit PdbCollector(const repair::BuildFolders& folders) {
    const auto is_pdb = [](const std::string& name) { return to_lower(name).ends_with(".pdb"); };
    for (const fs::path& file : repair::files_left_by(folders, is_pdb))
      by_name_[to_lower(file.filename().string())].insert(file);
  }

  void add_pdb_of(ByteView binary) {
    if (!pe::is_image(binary)) return;
    try {
      if (const auto view = pe::code_view(pe::File(binary))) add(*view);
    } catch (const Error&) {
      check_interrupt();
    }
  }

  const store::Tree& tree() const { return tree_; }

 private:
  void add(const pe::CodeView& view) {
    for (const fs::path& file : by_name_[to_lower(view.file_name())]) {
      const MappedFile mapped(file);
      if (!pdb::has_magic(mapped.view()) || pdb::File(mapped.view()).id() != view.id) continue;
      store::add_following_links(tree_, file, view.id.key() + "/" + view.file_name());
      return;
    }
  }

  std::map<std::string, std::set<fs::path>> by_name_;  // in lower case
  store::Tree tree_;
};

std::optional<Checkout> checkout_of(const CompiledBuild& build) {
  const fs::path& source = build.folders.source;
  if (!fs::exists(source / ".git")) return std::nullopt;
  std::optional<Checkout> checkout = read_checkout(source, source.string());
  if (!checkout) return std::nullopt;
  if (build.paths_are_mapped) checkout->recorded = std::string(recorded_work_folder) + "/source";
  // A copy of the source knows its commit, but only the user's repository knows its remote.
  checkout->remote = read_checkout(build.repository, "/").value_or(Checkout{}).remote;
  return checkout;
}

// MinGW puts DWARF into the binary. The whole file goes where gdb asks a debuginfod server for it.
void copy_if_it_has_dwarf(const pe::File& file, const fs::path& store) {
  const auto view = pe::code_view(file);
  if (!view || std::ranges::count(file.sections(), ".debug_info", &pe::Section::name) == 0) return;
  const std::string id = to_lower(view->id.key().substr(0, 32));
  write_file(store / "buildid" / id / "debuginfo", file.bytes().text());
}

void copy_files(const fs::path& from, const fs::path& to) {
  for (const auto& entry : fs::recursive_directory_iterator(from)) {
    if (entry.is_regular_file())
      copy_file_atomically(entry.path(), to / entry.path().lexically_relative(from));
  }
}

class PeFiler : public SymbolFiler {
 public:
  explicit PeFiler(FilingOptions options) : options_(std::move(options)) {}

  void before_repair(wheel::Wheel& wheel) override {
    if (!options_.copy_embedded_dwarf) return;
    for (const wheel::Member& member : wheel.members()) {
      const std::string& name = member.name;
      if (glob_match_any(options_.ignore, name) || !pe::has_magic(wheel.head(name))) continue;
      const ByteView bytes = wheel.content(name);
      if (pe::is_image(bytes))
        within(name, [&] { copy_if_it_has_dwarf(pe::File(bytes), options_.store); });
    }
  }

  fs::path prepare_library(const fs::path& library) override { return library; }

  // The files are staged first, so that only this wheel's are uploaded, and a failure stores none.
  FilingReport finish(wheel::Wheel& wheel, const std::vector<repair::Supplied>& supplied) override {
    const TempDir staged(options_.scratch.empty() ? fs::temp_directory_path() : options_.scratch);
    PdbOptions options{.store = staged.path(),
                       .search = options_.pdbs,
                       .built = unpack_kept_pdbs(),
                       .supplied = supplied,
                       .ignore = options_.ignore,
                       .sources = options_.sources,
                       .source_url = options_.source_url};
    if (options_.kept.checkout) options.checkouts = {*options_.kept.checkout};
    const PdbResult result = store_pdbs(wheel, options);
    if (!options_.upload_command.empty()) upload_pdbs(staged.path(), options_.upload_command);
    if (!options_.store.empty()) copy_files(staged.path(), options_.store);
    return {summarize(result), result.warnings};
  }

 private:
  std::vector<fs::path> unpack_kept_pdbs() const {
    if (options_.kept.pdbs.empty()) return {};
    const store::Tree tree = store::load_tree(options_.kept.pdbs);
    const fs::path folder = options_.scratch / "pdbs";
    store::check_out(tree, folder);
    std::vector<fs::path> files;
    for (const auto& [name, entry] : tree) files.push_back(folder / name);
    return files;
  }

  FilingOptions options_;
};

class PeDebugFormat : public DebugFormat {
 public:
  KeptDebugFiles keep_after_compiling(const wheel::Wheel& wheel,
                                      const CompiledBuild& build) const override {
    PdbCollector pdbs(build.folders);
    for (const wheel::Member& member : wheel.members()) {
      if (pe::has_magic(wheel.head(member.name))) pdbs.add_pdb_of(wheel.content(member.name));
    }
    for (const std::string& blob : repair::stored_files(build.libraries))
      pdbs.add_pdb_of(store::open_blob(blob).view());
    KeptDebugFiles kept{.checkout = checkout_of(build)};
    if (!pdbs.tree().empty()) kept.pdbs = store::save_tree(pdbs.tree());
    return kept;
  }

  std::unique_ptr<SymbolFiler> make_filer(const FilingOptions& options) const override {
    return std::make_unique<PeFiler>(options);
  }

  bool can_upload() const override { return true; }
};

}  // namespace

const DebugFormat& pe_debug_format() {
  static const PeDebugFormat format;
  return format;
}

}  // namespace felloe::symbols
