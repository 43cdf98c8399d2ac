#include "symbols/elf.hpp"

#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/interrupt.hpp"
#include "binary/dwarf/source_files.hpp"
#include "store/blobs.hpp"
#include "store/tree.hpp"
#include "symbols/splitter.hpp"
#include "wheel/wheel.hpp"

namespace felloe::symbols {
namespace {

// Adds the files of the work folder that the binary's DWARF names, generated ones included.
void add_sources_of(ByteView binary, const fs::path& work, store::Tree& tree) {
  if (!elf::has_magic(binary)) return;
  try {
    for (const std::string& recorded : dwarf::source_files(elf::File(binary))) {
      const fs::path path = fs::path(recorded).lexically_normal();
      const std::string name = path.lexically_relative(recorded_work_folder).generic_string();
      if (name.starts_with("..") || tree.contains(name)) continue;
      if (fs::is_regular_file(work / name)) store::add_following_links(tree, work / name, name);
    }
  } catch (const Error&) {
    check_interrupt();
  }
}

SymbolsOptions splitter_options(const FilingOptions& options) {
  std::vector<SourceFolder> sources = options.sources;
  if (!options.scratch.empty()) {
    const fs::path folder = options.scratch / "sources";
    fs::create_directories(folder);
    if (!options.kept.sources.empty())
      store::check_out(store::load_tree(options.kept.sources), folder);
    sources.push_back({recorded_work_folder, folder});
  }
  if (!options.in_place_source.empty())
    sources.push_back({options.in_place_source.string(), options.in_place_source});
  return {options.store, options.objcopy, sources, options.ignore};
}

class ElfFiler : public SymbolFiler {
 public:
  explicit ElfFiler(const FilingOptions& options) : splitter_(splitter_options(options)) {}

  void before_repair(wheel::Wheel& wheel) override { splitter_.split_members(wheel); }

  fs::path prepare_library(const fs::path& library) override {
    return splitter_.split_library(library);
  }

  FilingReport finish(wheel::Wheel&, const std::vector<repair::Supplied>&) override {
    return {.summary = render(splitter_.result())};
  }

 private:
  SymbolSplitter splitter_;
};

class ElfDebugFormat : public DebugFormat {
 public:
  KeptDebugFiles keep_after_compiling(const wheel::Wheel& wheel,
                                      const CompiledBuild& build) const override {
    const fs::path& work = build.folders.work;
    store::Tree tree;
    for (const wheel::Member& member : wheel.members()) {
      if (elf::has_magic(wheel.head(member.name)))
        add_sources_of(wheel.content(member.name), work, tree);
    }
    for (const std::string& blob : repair::stored_files(build.libraries))
      add_sources_of(store::open_blob(blob).view(), work, tree);
    if (!build.prefix.empty()) {
      for (const std::string& name : find_matches(build.prefix, "lib*/*.so*")) {
        const fs::path file = build.prefix / name;
        if (fs::is_regular_file(fs::symlink_status(file)))
          add_sources_of(MappedFile(file).view(), work, tree);
      }
    }
    if (tree.empty()) return {};
    return {.sources = store::save_tree(tree)};
  }

  std::unique_ptr<SymbolFiler> make_filer(const FilingOptions& options) const override {
    return std::make_unique<ElfFiler>(options);
  }

  bool can_upload() const override { return false; }
};

}  // namespace

const DebugFormat& elf_debug_format() {
  static const ElfDebugFormat format;
  return format;
}

}  // namespace felloe::symbols
