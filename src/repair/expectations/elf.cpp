#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "binary/elf/file.hpp"
#include "binary/elf/notes.hpp"
#include "binary/elf/symbols.hpp"
#include "repair/expectations/build_traces.hpp"

namespace felloe::repair {
namespace {

// "core.cpython-312-x86_64-linux-gnu.so" gives "cp312".
std::optional<std::string> abi_tag_in(const std::string& member) {
  const auto parts = split_once(member, ".cpython-");
  if (!parts || !parts->second.ends_with(".so")) return std::nullopt;
  return "cp" + split(parts->second, "-")[0];
}

void read_traces(const elf::File& file, BuildTraces& traces) {
  traces.needs_libstdcxx = has(file.linking().needed, "libstdc++.so.6");
  traces.tools = elf::comments(file);
  for (const elf::Symbol& symbol : elf::dynamic_symbols(file)) {
    if (symbol.defined) continue;
    if (traces.cxx11_abi_symbol.empty() && symbol.name.starts_with("_ZNSt7__cxx1112basic_string"))
      traces.cxx11_abi_symbol = symbol.name;
    if (traces.old_abi_symbol.empty() && symbol.name.starts_with("_ZNSs"))
      traces.old_abi_symbol = symbol.name;
  }
}

}  // namespace

BuildTraces elf_build_traces(const wheel::Wheel& wheel, const std::string& member) {
  const Bytes head = wheel.head(member);
  const auto identity = elf::identify(head);
  if (!identity || !identity->linked() || identity->architecture().empty()) return {};
  BuildTraces traces{.abi_tag = abi_tag_in(member)};
  try {
    read_traces(elf::File(wheel.content(member)), traces);
  } catch (const Error&) {
    check_interrupt();  // otherwise the file is malformed, and the repair took it for data
  }
  return traces;
}

}  // namespace felloe::repair
