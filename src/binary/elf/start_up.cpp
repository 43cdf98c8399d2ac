#include "binary/elf/start_up.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "binary/elf/relocations.hpp"

namespace felloe::elf {
namespace {

using Addresses = std::vector<std::uint64_t>;

constexpr std::uint64_t dt_init = 12, dt_init_array = 25, dt_init_array_size = 27;
constexpr std::uint32_t unwind_index_segment = 0x6474e550;
constexpr std::uint64_t most_read_of_a_function = 512;
constexpr std::size_t most_functions = 100'000;

// Four bytes of code, as a little-endian number, of which only the bits in `mask` count.
struct Pattern {
  std::uint32_t mask = 0, value = 0;
};

struct ControlRegister {
  std::string_view name;
  bool is_x86 = true;
  // Whether code may set it without reading it first. The x87 opcodes are too short to go by alone.
  bool write_alone_counts = true;
  std::vector<Pattern> reads, writes;
};

// On x86 the value passes through the stack, so each instruction has a form for (%rsp), with or
// without a displacement, and one for a place below %rbp. AVX code has forms of its own.
const std::array<ControlRegister, 3>& control_registers() {
  static const std::array<ControlRegister, 3> all{{
      {.name = "MXCSR",
       .reads = {{0xff3fffff, 0x241cae0f}, {0x80ffffff, 0x805dae0f}, {0x3effffff, 0x1caef8c5}},
       .writes = {{0xff3fffff, 0x2414ae0f}, {0x80ffffff, 0x8055ae0f}, {0x3effffff, 0x14aef8c5}}},
      {.name = "the x87 control word",
       .write_alone_counts = false,
       .reads = {{0x00ff3fff, 0x00243cd9}, {0x0080ffff, 0x00807dd9}},
       .writes = {{0x00ff3fff, 0x00242cd9}, {0x0080ffff, 0x00806dd9}}},
      {.name = "FPCR",
       .is_x86 = false,
       .reads = {{0xffffffe0, 0xd53b4400}},
       .writes = {{0xffffffe0, 0xd51b4400}}},
  }};
  return all;
}

std::uint64_t signed_offset(std::uint32_t bits) {
  return static_cast<std::uint64_t>(std::int64_t{static_cast<std::int32_t>(bits)});
}

// The functions in the list of `size` bytes at `address`.
void add_listed_functions(const File& file, std::uint64_t address, std::uint64_t size,
                          Addresses& functions) {
  const ByteView list = file.loaded(address, size);
  const std::uint64_t word = file.encoding().word_size();
  bool has_blanks = false;
  for (std::uint64_t at = 0; list.contains(at, word); at += word) {
    functions.push_back(read_word(list, file.encoding(), at));
    has_blanks |= functions.back() == 0;
  }
  if (!has_blanks) return;
  for_each_relocation(file, [&](const Relocation& relocation) {
    if (relocation.address - address < size)
      functions.push_back(symbol_of(file, relocation).value + relocation.addend);
  });
}

void add_constructors(const File& file, Addresses& functions) {
  if (const auto address = file.dynamic_value(dt_init)) functions.push_back(*address);
  const std::uint64_t size = file.dynamic_value(dt_init_array_size).value_or(0);
  if (const auto address = file.dynamic_value(dt_init_array); address && size != 0)
    add_listed_functions(file, *address, size, functions);
  const auto old = std::ranges::find(file.sections(), ".ctors", &Section::name);
  if (old != file.sections().end() && old->size != 0)
    add_listed_functions(file, old->address, old->size, functions);
}

// The starts of functions, from the sorted index that unwinders search.
class FunctionIndex {
 public:
  explicit FunctionIndex(const File& file) {
    // Version 1, with four bytes for each number. No linker writes another form.
    constexpr std::string_view usual_header = "\x01\x1b\x03\x3b";
    const Segment* segment = file.segment(unwind_index_segment);
    if (segment == nullptr || segment->file_size < 12) return;
    const ByteView index = file.loaded(segment->address, segment->file_size);
    if (!index.text().starts_with(usual_header)) return;
    base_ = segment->address;
    rows_ = index.from(12);
    count_ = std::min<std::uint64_t>(index.read<std::uint32_t>(8), rows_.size() / 8);
  }

  // The first function that starts at `address` or later.
  std::optional<std::uint64_t> from(std::uint64_t address) const {
    std::uint64_t low = 0;
    for (std::uint64_t high = count_; low < high;) {
      const std::uint64_t middle = (low + high) / 2;
      if (start(middle) < address) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low < count_ ? std::optional(start(low)) : std::nullopt;
  }

 private:
  std::uint64_t start(std::uint64_t row) const {
    return base_ + signed_offset(rows_.read<std::uint32_t>(row * 8));
  }

  ByteView rows_;
  std::uint64_t base_ = 0, count_ = 0;
};

class CodeReader {
 public:
  CodeReader(const File& file, const std::vector<Symbol>& symbols)
      : file_(file), index_(file), is_x86_(file.identity().architecture() != "aarch64") {
    if (file.identity().architecture() == "x86_64") find_setters(symbols);
  }

  // Reads the function, and those that it calls itself.
  std::string mode_change(std::uint64_t address) {
    std::map<std::uint64_t, unsigned> callees{{address, 1}};
    for (const std::uint64_t callee : calls_in(address)) ++callees[callee];
    std::map<std::string_view, unsigned> setter_calls;
    for (const auto& [function, calls] : callees) {
      const auto setter = setters_.find(slot_of(function));
      if (setter != setters_.end() && function != address) setter_calls[setter->second] += calls;
      // A second call is likely to put the old mode back.
      if (calls != 1 || !read_.insert(function).second) continue;
      if (function != address && index_.from(function) != function) continue;
      if (const auto name = changed_register(code_at(function)); !name.empty())
        return std::string(name);
    }
    for (const auto& [name, calls] : setter_calls) {
      if (calls == 1) return std::string(name) + "()";
    }
    return {};
  }

 private:
  void find_setters(const std::vector<Symbol>& symbols) {
    std::map<std::uint64_t, std::string_view> by_index;
    for (std::size_t i = 0; i < symbols.size(); ++i) {
      const std::string_view name = symbols[i].name;
      if (!symbols[i].defined && (name == "fesetround" || name == "feenableexcept"))
        by_index[i + 1] = name;
    }
    if (by_index.empty()) return;
    for_each_relocation(file_, [&](const Relocation& relocation) {
      const auto found = by_index.find(relocation.symbol);
      if (found != by_index.end()) setters_[relocation.address] = found->second;
    });
  }

  // Empty where no code is at the address.
  ByteView code_at(std::uint64_t address) const {
    for (const Segment& load : file_.segments()) {
      const std::uint64_t inside = address - load.address;
      if (load.type != pt::load || (load.flags & pf::x) == 0 || inside >= load.file_size) continue;
      std::uint64_t size = std::min(load.file_size - inside, most_read_of_a_function);
      if (const auto next = index_.from(address + 1)) size = std::min(size, *next - address);
      return file_.image().sub(load.offset + inside, size);
    }
    return {};
  }

  // Where its calls and jumps may lead. For a call through the GOT, that is the slot.
  Addresses calls_in(std::uint64_t address) const {
    const ByteView code = code_at(address);
    Addresses targets;
    for (std::uint64_t at = 0; code.contains(at, is_x86_ ? 5 : 4); at += is_x86_ ? 1 : 4) {
      const auto bits = code.read<std::uint32_t>(at);
      if (!is_x86_) {
        if ((bits & 0x7c000000) != 0x14000000) continue;  // neither b nor bl
        const std::int64_t distance = static_cast<std::int32_t>(bits << 6) / 16;
        targets.push_back(address + at + static_cast<std::uint64_t>(distance));
      } else if ((bits & 0xfe) == 0xe8) {
        targets.push_back(address + at + 5 + signed_offset(code.read<std::uint32_t>(at + 1)));
      } else if (const auto slot = slot_in(code, at, address)) {
        targets.push_back(*slot);
      }
    }
    return targets;
  }

  // The slot that an x86-64 `call *slot(%rip)` or `jmp *slot(%rip)` at this place reads.
  static std::optional<std::uint64_t> slot_in(ByteView code, std::uint64_t at,
                                              std::uint64_t address) {
    if (!code.contains(at, 6)) return std::nullopt;
    const auto opcode = code.read<std::uint16_t>(at);
    if (opcode != 0x15ff && opcode != 0x25ff) return std::nullopt;
    return address + at + 6 + signed_offset(code.read<std::uint32_t>(at + 2));
  }

  // The slot that an entry of the PLT jumps through. Any other address is returned as it is.
  std::uint64_t slot_of(std::uint64_t address) const {
    if (setters_.empty()) return address;
    const ByteView code = code_at(address);
    // The jump may follow endbr64 and a bnd prefix.
    for (const std::uint64_t at : {0, 4, 5}) {
      if (const auto slot = slot_in(code, at, address)) return *slot;
    }
    return address;
  }

  unsigned count(ByteView code, const std::vector<Pattern>& patterns) const {
    unsigned found = 0;
    for (std::uint64_t at = 0; code.contains(at, 4); at += is_x86_ ? 1 : 4) {
      const auto bits = code.read<std::uint32_t>(at);
      for (const Pattern& pattern : patterns) {
        if ((bits & pattern.mask) == pattern.value) ++found;
      }
    }
    return found;
  }

  std::string_view changed_register(ByteView code) const {
    for (const ControlRegister& control : control_registers()) {
      if (control.is_x86 != is_x86_) continue;
      const unsigned writes = count(code, control.writes);
      if (writes == 0) continue;
      // Code that puts the old mode back writes more often than it reads.
      if (writes <= count(code, control.reads) || (writes == 1 && control.write_alone_counts))
        return control.name;
    }
    return {};
  }

  const File& file_;
  FunctionIndex index_;
  bool is_x86_;
  std::map<std::uint64_t, std::string_view> setters_;  // the C library's, by their slot in the GOT
  std::set<std::uint64_t> read_;
};

}  // namespace

std::string start_up_mode_change(const File& file, const std::vector<Symbol>& symbols,
                                 std::vector<std::uint64_t> entries) {
  if (!has({"x86_64", "i686", "aarch64"}, file.identity().architecture())) return {};
  add_constructors(file, entries);
  entries.resize(std::min(entries.size(), most_functions));
  CodeReader reader(file, symbols);
  for (const std::uint64_t address : entries) {
    if (address == 0) continue;
    if (std::string how = reader.mode_change(address); !how.empty()) return how;
  }
  return {};
}

}  // namespace felloe::elf
