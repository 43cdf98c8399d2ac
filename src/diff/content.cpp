// Compares two versions of one member: a binary by its sections, and text by its lines.
#include <algorithm>
#include <map>
#include <numeric>
#include <unordered_map>

#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "binary/elf/notes.hpp"
#include "binary/elf/symbols.hpp"
#include "binary/gpu/code.hpp"
#include "binary/pe/file.hpp"
#include "diff/diff.hpp"
#include "zip/format.hpp"

namespace felloe::diff {
namespace {

constexpr std::uint64_t largest_text = 16'000'000;
constexpr std::size_t longest_line = 200;
constexpr std::size_t shortest_string = 6;

bool is_printable(char c) {
  return c >= ' ' && c < 0x7f;
}

// The printable string around a place, which is often the path or date that differs.
std::string string_around(std::string_view bytes, std::size_t at) {
  std::size_t first = at;
  std::size_t end = at;
  while (first > 0 && at - first < 60 && is_printable(bytes[first - 1])) --first;
  while (end < bytes.size() && end - at < 40 && is_printable(bytes[end])) ++end;
  return std::string(bytes.substr(first, end - first));
}

std::string describe_difference(std::string_view before, std::string_view after) {
  const std::size_t at = std::ranges::mismatch(before, after).in1 - before.begin();
  std::string out = fmt::format("from offset {:#x}", at);
  if (before.size() == after.size()) {
    const std::uint64_t count =
        std::inner_product(before.begin() + at, before.end(), after.begin() + at, std::uint64_t{0},
                           std::plus(), std::not_equal_to());
    out = fmt::format("{} {}", count_of(count, "byte differs", "bytes differ"), out);
  } else {
    out = "differs " + out;
  }
  const std::string old_string = string_around(before, at);
  const std::string new_string = string_around(after, at);
  if (std::min(old_string.size(), new_string.size()) < shortest_string) return out;
  return fmt::format("{}: \"{}\" → \"{}\"", out, old_string, new_string);
}

struct Part {
  std::string name;
  std::uint64_t size = 0;
  ByteView bytes;  // none for a section that takes no room in the file, and for a GPU target
};

struct Anatomy {
  std::vector<Part> sections;
  std::vector<Part> gpu_targets;
  Strings facts;

  void add_section(std::string_view name, std::uint64_t size, ByteView bytes) {
    const unsigned number = ++uses_[std::string(name)];
    const std::string suffix = number > 1 ? fmt::format(" #{}", number) : "";
    sections.push_back({zip::printable(name) + suffix, size, bytes});
  }
  void add_fact(std::string_view kind, std::string_view value) {
    if (!value.empty()) facts.push_back(fmt::format("{} {}", kind, value));
  }

 private:
  std::map<std::string, unsigned> uses_;
};

void add_linking(const elf::File& file, Anatomy& anatomy) {
  const elf::Linking& linking = file.linking();
  anatomy.add_fact("architecture", file.identity().architecture());
  anatomy.add_fact("build id", elf::build_id(file));
  anatomy.add_fact("soname", linking.soname.value_or(""));
  anatomy.add_fact("rpath", linking.rpath.value_or(""));
  anatomy.add_fact("runpath", linking.runpath.value_or(""));
  anatomy.add_fact("interpreter", linking.interpreter.value_or(""));
  for (const std::string& needed : linking.needed) anatomy.add_fact("needs", needed);
  for (const elf::VersionNeed& need : linking.version_needs) {
    for (const elf::NeededVersion& version : need.versions)
      anatomy.add_fact("needs version", version.name);
  }
  for (const elf::Symbol& symbol : elf::dynamic_symbols(file)) {
    if (symbol.binding != elf::Binding::local)
      anatomy.add_fact(symbol.defined ? "exports" : "imports", symbol.name);
  }
}

Anatomy elf_anatomy(ByteView bytes) {
  const elf::File file(bytes);
  const elf::Header& header = file.header();
  Anatomy anatomy;
  const auto add = [&](std::string_view name, std::uint64_t offset, std::uint64_t size) {
    anatomy.add_section(name, size, bytes.sub(offset, size));
  };
  add("(file header)", 0, file.encoding().header_size());
  add("(program headers)", header.segments_offset, file.segments().size() * header.segment_size);
  for (const elf::Section& section : file.sections()) {
    if (section.type == elf::sht::nobits) {
      anatomy.add_section(section.name, section.size, {});
    } else if (section.type != 0) {
      add(section.name, section.offset, section.size);
    }
  }
  if (file.sections().empty()) {
    for (const elf::Segment& segment : file.segments()) {
      if (segment.type == elf::pt::load) add("(segment)", segment.offset, segment.file_size);
    }
  } else {
    add("(section headers)", header.sections_offset, file.sections().size() * header.section_size);
  }
  if (file.loadable()) add_linking(file, anatomy);
  return anatomy;
}

Anatomy pe_anatomy(ByteView bytes) {
  const pe::File file(bytes);
  Anatomy anatomy;
  const auto add = [&](std::string_view name, ByteView part) {
    anatomy.add_section(name, part.size(), part);
  };
  add("(headers)", bytes.sub(0, file.header().headers_size));
  for (const pe::Section& section : file.sections()) add(section.name, file.content(section));
  if (file.sections_end() < bytes.size()) add("(trailing data)", bytes.from(file.sections_end()));
  anatomy.add_fact("platform", file.platform());
  anatomy.add_fact("link time", std::to_string(file.header().timestamp));
  anatomy.add_fact("has", file.certificates().empty() ? "" : "a signature");
  for (const pe::Import& import : file.imports()) anatomy.add_fact("needs", import.name);
  return anatomy;
}

// Nothing for what is no binary, or a malformed one.
std::optional<Anatomy> anatomy_of(ByteView bytes) {
  if (!elf::has_magic(bytes) && !pe::is_image(bytes)) return std::nullopt;
  try {
    Anatomy anatomy = elf::has_magic(bytes) ? elf_anatomy(bytes) : pe_anatomy(bytes);
    gpu::Code code;
    for (const Part& section : anatomy.sections) {
      if (gpu::is_code_section(section.name)) code.add(gpu::read_code(section.bytes));
    }
    for (const gpu::Target& target : code.targets)
      anatomy.gpu_targets.push_back({target.name, target.bytes});
    return anatomy;
  } catch (const Error&) {
    check_interrupt();
    return std::nullopt;
  }
}

std::vector<PartChange> compare_parts(const std::vector<Part>& before,
                                      const std::vector<Part>& after) {
  std::map<std::string_view, const Part*> unpaired;
  for (const Part& part : before) unpaired[part.name] = &part;
  std::vector<PartChange> changes;
  for (const Part& part : after) {
    const auto found = unpaired.extract(part.name);
    const Part* old = found ? found.mapped() : nullptr;
    if (old == nullptr) {
      changes.push_back({part.name, std::nullopt, part.size});
    } else if (old->bytes.text() != part.bytes.text()) {
      changes.push_back({part.name, old->size, part.size,
                         describe_difference(old->bytes.text(), part.bytes.text())});
    } else if (old->size != part.size) {
      changes.push_back({part.name, old->size, part.size});
    }
  }
  for (const auto& [name, part] : unpaired)
    changes.push_back({part->name, part->size, std::nullopt});
  return changes;
}

// In their order; a line that comes twice counts twice.
Strings lines_only_in(const Strings& lines, const Strings& others) {
  std::unordered_map<std::string_view, std::int64_t> counts;
  for (const std::string& line : others) ++counts[line];
  Strings only;
  for (const std::string& line : lines) {
    if (counts[line]-- > 0) continue;
    only.push_back(zip::printable(line.substr(0, longest_line)) +
                   (line.size() > longest_line ? "..." : ""));
  }
  return only;
}

bool is_text(ByteView bytes) {
  return bytes.size() <= largest_text && bytes.text().find('\0') == std::string_view::npos;
}

}  // namespace

ContentChange compare_content(ByteView before, ByteView after) {
  ContentChange change;
  const auto compare_lines = [&](const Strings& old_lines, const Strings& new_lines) {
    change.removed = lines_only_in(old_lines, new_lines);
    change.added = lines_only_in(new_lines, old_lines);
  };
  const auto old_binary = anatomy_of(before);
  const auto new_binary = old_binary ? anatomy_of(after) : std::nullopt;
  if (new_binary) {
    change.sections = compare_parts(old_binary->sections, new_binary->sections);
    change.gpu_targets = compare_parts(old_binary->gpu_targets, new_binary->gpu_targets);
    compare_lines(old_binary->facts, new_binary->facts);
    if (!change.sections.empty()) return change;
    change.detail = "outside its sections, ";
  } else if (is_text(before) && is_text(after)) {
    compare_lines(split_lines(before.text()), split_lines(after.text()));
    if (change.removed != change.added) return change;
    if (change.added.empty())
      change.detail = "the same lines in another order or with other endings; ";
  }
  change.detail += describe_difference(before.text(), after.text());
  return change;
}

}  // namespace felloe::diff
