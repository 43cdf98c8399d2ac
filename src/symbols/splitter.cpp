#include "symbols/splitter.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/process.hpp"
#include "binary/dwarf/source_files.hpp"
#include "binary/elf/notes.hpp"
#include "linkage/elf/contents.hpp"
#include "linkage/elf/system.hpp"

namespace felloe::symbols {
namespace {

using linkage::ElfBinary;

bool has_debug_information(const elf::File& file) {
  return file.section_bytes(".debug_info") || file.section_bytes(".zdebug_info");
}

std::string objcopy_for(const ElfBinary& binary) {
  Strings names{"llvm-objcopy", "objcopy"};
  if (const auto arch = binary.arch()) {
    names.insert(names.begin(), linkage::multiarch(linkage::linux_target(*arch)) + "-objcopy");
  }
  if (binary.arch() == host_arch()) names.insert(names.begin(), "objcopy");
  for (const std::string& name : names) {
    if (find_program(name)) return name;
  }
  throw Error("there is no objcopy on PATH", "install binutils, or name one with --objcopy");
}

// A note that is not loaded, which debuggers read from the file all the same.
Bytes build_id_note(const Digest& digest, Endian endian) {
  constexpr std::uint32_t id_size = 20, gnu_build_id = 3;
  Bytes note;
  for (const std::uint32_t field : {4U, id_size, gnu_build_id}) append(note, field, endian);
  append(note, ByteView(std::string_view("GNU\0", 4)));
  append(note, digest.view().sub(0, id_size));
  return note;
}

// A binary can name any file and the store gets published, so only source files are taken.
bool looks_like_source(const fs::path& file) {
  static const Strings endings = split_words(
      ".c .h .cc .cpp .cxx .c++ .hh .hpp .hxx .h++ .tcc .tpp .ipp .inl .inc .def .cu .cuh .hip .cl "
      ".s .asm .f .for .f77 .f90 .f95 .f03 .f08 .fypp .rs .go .zig .d .m .mm .y .yy .l .ll .rl .re "
      ".i .pyx .pxd .pxi .py .src .in .ispc .nim");
  const std::string ending = to_lower(file.extension().string());
  return ending.empty() ? contains(file.string(), "/include/") : has(endings, ending);
}

std::optional<fs::path> find_source(const std::string& recorded,
                                    std::vector<SourceFolder> folders) {
  std::ranges::stable_sort(folders, std::greater(),
                           [](const auto& f) { return f.recorded.size(); });
  // The folder that a `..` climbs out of may be gone, so the normalised path is tried too.
  for (const fs::path& path : {fs::path(recorded), fs::path(recorded).lexically_normal()}) {
    for (const auto& [prefix, folder] : folders) {
      std::string stem = prefix;
      while (stem.ends_with('/')) stem.pop_back();
      if (!path.string().starts_with(stem + "/")) continue;
      std::error_code absent;
      const fs::path file =
          fs::canonical(folder.string() + path.string().substr(stem.size()), absent);
      if (absent || !fs::is_regular_file(file)) continue;
      if (stem.empty() ? looks_like_source(file) : is_inside(file, fs::canonical(folder)))
        return file;
    }
  }
  return std::nullopt;
}

// Where a source file goes under `root`. Clients send the path as it is recorded, so each folder
// that a `..` leaves has to exist.
std::optional<fs::path> prepare_destination(const fs::path& root, const fs::path& recorded) {
  fs::path destination = root;
  for (const fs::path& step : recorded.relative_path()) {
    if (step == "..") {
      if (destination == root) return std::nullopt;
      fs::create_directories(destination);
      destination = destination.parent_path();
    } else if (step != "." && !step.empty()) {
      destination /= step;
    }
  }
  fs::create_directories(destination.parent_path());
  return destination;
}

}  // namespace

void SymbolSplitter::warn(std::string text) {
  const std::lock_guard lock(mutex_);
  result_.warnings.push_back(std::move(text));
}

std::size_t SymbolSplitter::index_sources(const fs::path& entry, const std::string& name) {
  if (options_.sources.empty()) return 0;
  Strings recorded;
  try {
    const MappedFile debug(entry / "debuginfo");
    recorded = dwarf::source_files(elf::File(debug.view()));
  } catch (const Error& error) {
    warn(fmt::format("cannot list the sources of {}: {}", name, error.what()));
    return 0;
  }
  std::set<fs::path> indexed;
  for (const std::string& path : recorded) {
    const auto file = path.starts_with('/') ? find_source(path, options_.sources) : std::nullopt;
    const auto destination = file ? prepare_destination(entry / "source", path) : std::nullopt;
    if (!destination || !indexed.insert(*destination).second) continue;
    const std::lock_guard lock(mutex_);
    const auto [stored, first] = stored_sources_.emplace(*file, *destination);
    std::error_code unlinked;
    if (!first) fs::create_hard_link(stored->second, *destination, unlinked);
    if (first || unlinked) copy_file_atomically(*file, *destination);
  }
  if (indexed.empty() && !recorded.empty()) {
    const std::string& example = recorded.front();
    warn(example.starts_with('/')
             ? fmt::format("found no source of {}, such as {}", name, example)
             : fmt::format(
                   "{} records relative paths such as {}, which a debugger cannot fetch; give "
                   "-ffile-prefix-map an absolute prefix",
                   name, example));
  }
  return indexed.size();
}

fs::path SymbolSplitter::split(const fs::path& file, const std::string& name) {
  const auto binary = ElfBinary::open(file);
  const std::string objcopy = options_.objcopy.empty() ? objcopy_for(*binary) : options_.objcopy;
  const TempDir work(scratch_.path());
  fs::path whole = fs::absolute(file);
  std::string id = elf::build_id(binary->elf);
  if (id.empty()) {
    const Bytes note = build_id_note(sha256(binary->bytes), binary->elf.encoding().endian);
    id = to_hex(ByteView(note).from(16));
    write_file(work.path() / "note", ByteView(note).text());
    capture(
        {{objcopy, "--add-section", ".note.gnu.build-id=note", whole, "whole"}, {}, work.path()});
    whole = work.path() / "whole";
  }
  fs::path stripped = scratch_.path() / unique_name();
  capture({{objcopy, "--only-keep-debug", whole, work.path() / "debug"}});
  capture({{objcopy, "--strip-unneeded", whole, stripped}});
  if (!loads_alike(*binary, stripped)) {
    warn(name + " keeps its debug information, as objcopy would damage it; split before repairing");
    stripped = file;
  }
  const fs::path entry = options_.store / "buildid" / id;
  copy_file_atomically(stripped, entry / "executable");
  copy_file_atomically(work.path() / "debug", entry / "debuginfo");
  const std::size_t sources = index_sources(entry, name);
  const std::lock_guard lock(mutex_);
  result_.binaries.push_back({name, id, binary->bytes.size(), fs::file_size(stripped), sources});
  return stripped;
}

fs::path SymbolSplitter::split_library(const fs::path& library) {
  const auto binary = ElfBinary::open(library);
  if (!has_debug_information(binary->elf)) {
    const std::lock_guard lock(mutex_);
    result_.without_debug_information.push_back(library);
  }
  // A packaged library often has a symbol table alone, which still names the function that crashed.
  if (!has_symbols(*binary) && !has_debug_information(binary->elf)) return library;
  return within("cannot split " + library.string(), [&] { return split(library, library); });
}

void SymbolSplitter::split_members(wheel::Wheel& wheel) {
  const linkage::Contents contents = within(wheel.path().filename().string(), [&] {
    return linkage::Contents(wheel, std::nullopt, options_.ignore);
  });
  std::vector<const ElfBinary*> chosen;
  for (const auto& binary : contents.binaries) {
    if (has_debug_information(binary->elf)) {
      chosen.push_back(binary.get());
    } else {
      result_.without_debug_information.push_back(binary->member);
    }
  }
  std::vector<fs::path> stripped(chosen.size());
  parallel_for(chosen.size(), [&](std::size_t i) {
    const std::string& member = chosen[i]->member;
    const fs::path file = scratch_.path() / unique_name();
    write_file(file, chosen[i]->bytes.text());
    const fs::path made = within("cannot split " + member, [&] { return split(file, member); });
    if (made != file) stripped[i] = made;
    fs::remove(file);
  });
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    if (!stripped[i].empty()) wheel.replace_with_file(chosen[i]->member, stripped[i]);
  }
}

SymbolsResult SymbolSplitter::result() const {
  const std::lock_guard lock(mutex_);
  SymbolsResult sorted = result_;
  std::ranges::sort(sorted.binaries, {}, &SplitBinary::name);
  std::ranges::sort(sorted.without_debug_information);
  std::ranges::sort(sorted.warnings);
  return sorted;
}

std::string render(const SymbolsResult& result) {
  std::string text;
  for (const SplitBinary& binary : result.binaries) {
    text += fmt::format("split {} ({} to {}), build id {}, {}\n", binary.name,
                        format_size(binary.size_before), format_size(binary.size_after),
                        binary.build_id, count_of(binary.sources, "source file"));
  }
  const Strings& bare = result.without_debug_information;
  if (!bare.empty()) {
    text += fmt::format("no debug information in {}{}\n", bare[0],
                        bare.size() > 1 ? fmt::format(" and {} more", bare.size() - 1) : "");
  }
  for (const std::string& warning : result.warnings) text += "warning: " + warning + "\n";
  return text;
}

}  // namespace felloe::symbols
