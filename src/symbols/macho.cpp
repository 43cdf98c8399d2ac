#include "symbols/macho.hpp"

#include <algorithm>
#include <mutex>

#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "base/log.hpp"
#include "base/os.hpp"
#include "base/process.hpp"
#include "binary/macho/editor.hpp"
#include "binary/macho/file.hpp"
#include "binary/macho/symbols.hpp"
#include "linkage/macho/format.hpp"
#include "store/blobs.hpp"
#include "store/tree.hpp"
#include "wheel/wheel.hpp"

namespace felloe::symbols {
namespace {

// Writes each slice of split debug information to `folder`/UUID.
void file_by_uuid(ByteView debug_information, const fs::path& folder) {
  const macho::File file(debug_information);
  for (const macho::Image& image : file.images()) {
    if (image.type() == macho::file_type::debug_information && !image.uuid().empty())
      write_file(folder / image.uuid(), image.bytes().text());
  }
}

// `objects` is the folder that the paths in the debug map start from. Where the objects are gone,
// the result still has the symbol table.
void gather_dwarf(ByteView binary, const fs::path& dsymutil, const fs::path& objects,
                  const fs::path& folder) {
  if (dsymutil.empty() || !macho::is_loadable(binary)) return;
  const TempDir scratch;
  const macho::File file(binary);
  // Slice by slice, since dsymutil would need lipo for a universal file.
  for (const macho::Image& image : file.images()) {
    if (!macho::has_debug_map(image) || fs::exists(folder / image.uuid())) continue;
    write_file(scratch.path() / "binary", image.bytes().text());
    const Command command{{dsymutil.string(), "--flat", "--oso-prepend-path", objects.string(),
                           "-o", "dwarf", "binary"},
                          {},
                          scratch.path()};
    capture(command);
    file_by_uuid(MappedFile(scratch.path() / "dwarf").view(), folder);
  }
}

class MachoFiler : public SymbolFiler {
 public:
  explicit MachoFiler(FilingOptions options) : options_(std::move(options)) {
    fs::create_directories(dwarf_folder());
    if (!options_.kept.dsyms.empty())
      store::check_out(store::load_tree(options_.kept.dsyms), dwarf_folder());
    if (options_.objcopy.empty()) options_.objcopy = "llvm-objcopy";
  }

  void before_repair(wheel::Wheel& wheel) override {
    Strings names;
    for (const wheel::Member& member : wheel.members()) {
      if (!glob_match_any(options_.ignore, member.name)) names.push_back(member.name);
    }
    for (const std::string& name : names) {
      if (!contains(name, ".dSYM/")) continue;
      if (macho::has_magic(wheel.head(name)))
        within(name, [&] { file_by_uuid(wheel.content(name), dwarf_folder()); });
      wheel.remove(name);
    }
    for (const std::string& name : names) {
      if (!wheel.find(name) || !macho::has_magic(wheel.head(name))) continue;
      if (const auto stripped = split(wheel.content(name), name))
        wheel.replace_with_file(name, *stripped);
    }
  }

  fs::path prepare_library(const fs::path& library) override {
    return split(MappedFile(library).view(), library.string()).value_or(library);
  }

  FilingReport finish(wheel::Wheel&, const std::vector<repair::Supplied>&) override {
    std::ranges::sort(lines_);
    return {.summary = join(lines_, "")};
  }

 private:
  fs::path dwarf_folder() const { return scratch_.path() / "dwarf"; }

  // The stripped copy; nothing where there is nothing to take.
  std::optional<fs::path> split(ByteView bytes, const std::string& name) {
    const std::lock_guard lock(mutex_);
    return within("cannot split " + name, [&]() -> std::optional<fs::path> {
      if (!linkage::macho_format().can_strip(bytes)) return std::nullopt;
      if (options_.scratch.empty())
        gather_dwarf(bytes, find_program("dsymutil").value_or(""), "/", dwarf_folder());
      fs::path stripped = strip(bytes, name);
      const MappedFile result(stripped);
      file_slices(macho::File(bytes), macho::File(result.view()), name);
      return stripped;
    });
  }

  fs::path strip(ByteView bytes, const std::string& name) const {
    if (!find_program(options_.objcopy))
      throw Error("there is no " + options_.objcopy,
                  "install LLVM's tools, or name llvm-objcopy with --objcopy");
    // The file's name goes into the signature that objcopy writes.
    const fs::path folder = scratch_.path() / unique_name();
    fs::path stripped = folder / fs::path(name).filename();
    write_file(stripped, bytes.text());
    capture({{options_.objcopy, "--strip-debug", "--discard-all", stripped.string()}});
    if (!linkage::macho_format().survived_strip(bytes, stripped)) fail("objcopy has damaged it");
    const MappedFile made(stripped);
    const Edit signing =
        macho::plan_edit(made.view(), {.identifier = stripped.filename().string()});
    if (!signing.empty()) write_file(stripped, ByteView(edited_copy(made.view(), signing)).text());
    return stripped;
  }

  // With no DWARF, the binary as it was still names the function that crashed.
  void file_slices(const macho::File& before, const macho::File& after, const std::string& name) {
    for (std::size_t i = 0; i < before.images().size(); ++i) {
      const macho::Image& image = before.images()[i];
      const ByteView stripped = after.images().at(i).bytes();
      if (image.uuid().empty()) continue;
      const fs::path entry = options_.store / "buildid" / image.uuid();
      const fs::path dwarf = dwarf_folder() / image.uuid();
      write_file(entry / "executable", stripped.text());
      if (fs::exists(dwarf)) {
        copy_file_atomically(dwarf, entry / "debuginfo");
      } else {
        write_file(entry / "debuginfo", image.bytes().text());
      }
      lines_.push_back(fmt::format("split {} for {} ({} to {}), UUID {}{}\n", name,
                                   macho::arch_name(image), format_size(image.bytes().size()),
                                   format_size(stripped.size()), image.uuid(),
                                   fs::exists(dwarf) ? "" : ", names only"));
    }
  }

  FilingOptions options_;
  TempDir scratch_;
  std::mutex mutex_;
  Strings lines_;
};

class MachoDebugFormat : public DebugFormat {
 public:
  KeptDebugFiles keep_after_compiling(const wheel::Wheel& wheel,
                                      const CompiledBuild& build) const override {
    const TempDir folder(build.folders.work);
    const auto gather = [&](ByteView binary) {
      try {
        gather_dwarf(binary, build.dsymutil, build.folders.work, folder.path());
      } catch (const Error& error) {
        check_interrupt();
        log_line(fmt::format("warning: {}", error.what()));
      }
    };
    for (const wheel::Member& member : wheel.members()) {
      if (macho::has_magic(wheel.head(member.name))) gather(wheel.content(member.name));
    }
    for (const std::string& blob : repair::stored_files(build.libraries))
      gather(store::open_blob(blob).view());
    store::Tree tree;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder.path()))
      store::add_to_tree(tree, entry.path(), entry.path().filename().string());
    if (tree.empty()) return {};
    return {.dsyms = store::save_tree(tree)};
  }

  std::unique_ptr<SymbolFiler> make_filer(const FilingOptions& options) const override {
    return std::make_unique<MachoFiler>(options);
  }

  bool can_upload() const override { return false; }
};

}  // namespace

const DebugFormat& macho_debug_format() {
  static const MachoDebugFormat format;
  return format;
}

}  // namespace felloe::symbols
