#include "binary/pdb/file.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "binary/limit.hpp"

namespace felloe::pdb {
namespace {

using std::uint16_t;
using std::uint32_t;
using std::uint64_t;

constexpr uint32_t info_stream = 1, debug_info_stream = 3, id_stream = 4;
constexpr uint64_t info_header = 28;
constexpr uint64_t most_name_bytes = 200'000'000;
enum Part { module_list, contributions, section_map, source_list };

ByteView part_of(ByteView debug_info, Part part) {
  if (debug_info.empty()) return {};
  uint64_t at = 64;
  for (uint64_t i = 0; i < part; ++i) at += debug_info.read<uint32_t>(24 + 4 * i);
  return debug_info.sub(at, debug_info.read<uint32_t>(24 + 4 * part));
}

// Each record is its length, its kind and its content.
template <typename Visit>
void for_each_record(ByteView records, Visit visit) {
  for (Cursor cursor(records); cursor.remaining() >= 4;) {
    const ByteView record = cursor.take(cursor.read<uint16_t>());
    visit(record.read<uint16_t>(0), record.from(2));
  }
}

class Ids {
 public:
  explicit Ids(Bytes stream) : stream_(std::move(stream)) {
    const ByteView view(stream_);
    if (view.empty()) return;
    first_ = view.read<uint32_t>(8);
    for_each_record(view.sub(view.read<uint32_t>(4), view.read<uint32_t>(16)),
                    [&](uint16_t kind, ByteView body) { records_.emplace_back(kind, body); });
  }

  // The last piece of it, where a compiler has cut it up.
  std::string_view command_line(uint32_t build_info) const {
    const ByteView arguments = find(build_info, 0x1603);
    if (arguments.empty() || arguments.read<uint16_t>(0) < 5) return {};
    const ByteView text = find(arguments.read<uint32_t>(18), 0x1605);
    return text.empty() ? std::string_view() : text.c_string(4);
  }

 private:
  ByteView find(uint32_t id, uint16_t kind) const {
    const bool there = id >= first_ && id - first_ < records_.size();
    return there && records_[id - first_].first == kind ? records_[id - first_].second : ByteView();
  }

  Bytes stream_;
  uint32_t first_ = 0;
  std::vector<std::pair<uint16_t, ByteView>> records_;
};

// Whether it is C or C++ and has functions.
bool read_symbols(ByteView symbols, const Ids& ids, NameBudget& budget, Module& module) {
  constexpr uint16_t compile2 = 0x1116, compile3 = 0x113c, build_info = 0x114c, frame = 0x1012;
  bool c_family = false;
  bool functions = false;
  for_each_record(symbols, [&](uint16_t kind, ByteView body) {
    if (kind == compile2 || kind == compile3) {
      const auto flags = body.read<uint32_t>(0);
      const uint64_t parts = kind == compile3 ? 4 : 3;
      c_family = (flags & 0xff) <= 1;
      module.stack_checks |= (flags & 0x2000) != 0;
      for (uint64_t i = 0; i < parts; ++i) module.version[i] = body.read<uint16_t>(6 + 2 * i);
      module.compiler = body.c_string(6 + 4 * parts);
    }
    if (kind == build_info)
      module.command_line = budget.spend(ids.command_line(body.read<uint32_t>(0)));
    if (kind == frame) module.stack_checks |= (body.read<uint32_t>(22) & 0x100) != 0;
    functions |= kind == 0x110f || kind == 0x1110 || kind == 0x1146 || kind == 0x1147;
  });
  return c_family && functions;
}

// The table of named streams keeps the low half of this hash.
uint16_t hash_name(std::string_view name) {
  Cursor cursor{ByteView(name)};
  uint32_t hash = 0;
  while (cursor.remaining() >= 4) hash ^= cursor.read<uint32_t>();
  if (cursor.remaining() >= 2) hash ^= cursor.read<uint16_t>();
  if (cursor.remaining() == 1) hash ^= cursor.read<std::uint8_t>();
  hash |= 0x20202020;
  hash ^= hash >> 11;
  return static_cast<uint16_t>(hash ^ (hash >> 16));
}

// An open-addressed table: its size and capacity, bit sets of used and of deleted slots, entries.
void write_names(Bytes& out, const std::map<std::string, uint32_t>& streams) {
  const auto capacity = static_cast<uint32_t>(std::max<std::size_t>(8, streams.size() * 2));
  Bytes names;
  std::map<uint32_t, std::pair<uint32_t, uint32_t>> slots;
  for (const auto& [name, stream] : streams) {
    uint32_t slot = hash_name(name) % capacity;
    while (slots.contains(slot)) slot = (slot + 1) % capacity;
    slots[slot] = {static_cast<uint32_t>(names.size()), stream};
    append(names, ByteView(std::string_view(name.c_str(), name.size() + 1)));
  }
  std::vector<uint32_t> used(slots.rbegin()->first / 32 + 1);
  for (const auto& [slot, entry] : slots) used[slot / 32] |= 1U << (slot % 32);
  append(out, static_cast<uint32_t>(names.size()));
  append(out, names);
  append(out, static_cast<uint32_t>(slots.size()));
  append(out, capacity);
  append(out, static_cast<uint32_t>(used.size()));
  for (const uint32_t word : used) append(out, word);
  append(out, uint32_t{0});
  for (const auto& [slot, entry] : slots) {
    append(out, entry.first);
    append(out, entry.second);
  }
}

}  // namespace

File::File(ByteView bytes) : container_(bytes), debug_info_(container_.read(debug_info_stream)) {
  const Bytes info = container_.read(info_stream);
  std::ranges::copy(ByteView(info).sub(12, 16), id_.guid.begin());
  // Tools that add a stream raise the age in the first stream; debuggers go by the other.
  id_.age = ByteView(debug_info_.empty() ? info : debug_info_).read<uint32_t>(8);
}

std::vector<Module> File::modules() const {
  const Ids ids(container_.read(id_stream));
  const ByteView list = part_of(debug_info_, module_list);
  std::vector<Module> modules;
  std::set<uint16_t> seen;
  NameBudget budget(most_name_bytes);
  for (uint64_t at = 0; at < list.size();) {
    Module module{std::string(list.c_string(at + 64))};
    const auto stream = list.read<uint16_t>(at + 34);
    const auto size = list.read<uint32_t>(at + 36);
    at += 64 + module.name.size() + 1;
    at = (at + list.c_string(at).size() + 1 + 3) / 4 * 4;
    if (stream == 0xffff || size < 4 || !seen.insert(stream).second) continue;
    const Bytes symbols = container_.read(stream);
    if (read_symbols(ByteView(symbols).sub(4, size - 4), ids, budget, module)) {
      modules.push_back(std::move(module));
    }
  }
  return modules;
}

Strings File::source_files() const {
  const ByteView list = part_of(debug_info_, source_list);
  if (list.empty()) return {};
  // The total in its header overflows, so it is summed from each module's count.
  const uint64_t modules = list.read<uint16_t>(0);
  uint64_t count = 0;
  for (uint64_t i = 0; i < modules; ++i) count += list.read<uint16_t>(4 + 2 * (modules + i));
  Cursor offsets(list.sub(4 + 4 * modules, 4 * count));
  const ByteView names = list.from(4 + 4 * modules + 4 * count);
  std::set<uint32_t> places;
  std::set<std::string_view> files;
  NameBudget budget(most_name_bytes);
  while (offsets.remaining() != 0) {
    const auto place = offsets.read<uint32_t>();
    if (places.insert(place).second) files.insert(budget.spend(names.c_string(place)));
  }
  return {files.begin(), files.end()};
}

Edit File::plan_named_stream(const std::string& name, ByteView content) const {
  const Bytes info = container_.read(info_stream);
  Cursor cursor(info);
  Bytes written;
  append(written, cursor.take(info_header));
  const ByteView names = cursor.take(cursor.read<uint32_t>());
  const auto count = cursor.read<uint32_t>();
  cursor.take(4);
  for (int bit_set = 0; bit_set < 2; ++bit_set) cursor.take(uint64_t{4} * cursor.read<uint32_t>());
  std::map<std::string, uint32_t> streams;
  if (count > container_.count()) fail("it names more streams than it has");
  NameBudget budget(most_name_bytes);
  for (uint32_t i = 0; i < count; ++i) {
    const std::string known(budget.spend(names.c_string(cursor.read<uint32_t>())));
    streams[known] = cursor.read<uint32_t>();
  }
  const uint32_t number = streams.emplace(name, container_.count()).first->second;
  if (number <= id_stream || number > container_.count()) fail("its stream names are malformed");
  write_names(written, streams);
  append(written, cursor.take(cursor.remaining()));
  return container_.plan_writes(
      {{info_stream, written}, {number, Bytes(content.begin(), content.end())}});
}

}  // namespace felloe::pdb
