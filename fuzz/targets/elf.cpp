// An ELF file is read, debug information included, and then edited.
#include "binary/dwarf/source_files.hpp"
#include "binary/elf/editor.hpp"
#include "binary/elf/notes.hpp"
#include "binary/elf/symbols.hpp"
#include "target.hpp"

namespace felloe::fuzz {
namespace {

elf::Changes choose_changes(const elf::Linking& linking, std::uint32_t bits) {
  const auto chance = [&] { return ((bits >>= 1) & 1) != 0; };
  const auto name = [&] { return std::string(chance() ? 2 : 90, 'n'); };
  elf::Changes changes{.clear_executable_stack = chance(), .make_dynamic_writable = chance()};
  if (chance()) changes.soname = name();
  if (linking.interpreter && chance()) changes.interpreter = name();
  if (chance()) {
    changes.search_path = {
        chance() ? Strings{name()} : Strings{},
        chance() ? elf::SearchPath::Kind::rpath : elf::SearchPath::Kind::runpath};
  }
  if (chance()) changes.add_needed = {"a", "b", "c", "d", "e", name()};
  for (const std::string& needed : linking.needed) {
    if (!chance()) continue;
    if (chance()) {
      changes.remove_needed.push_back(needed);
    } else {
      changes.rename_needed[needed] = name() + ".so";
    }
  }
  return changes;
}

}  // namespace

void run(ByteView input) {
  const elf::File file(input);
  accepts([&] { elf::dynamic_symbols(file); });
  accepts([&] { elf::build_id(file), elf::x86_level(file); });
  accepts([&] { dwarf::source_files(file); });
  if (!file.loadable()) return;
  elf::needs_recent_kernel(file);
  elf::is_alias_library(file);

  const elf::Changes changes = choose_changes(file.linking(), dice(input));
  const Edit edit = elf::plan_edit(input, changes);
  const Bytes edited = must("a planned edit applies", [&] { return edited_copy(input, edit); });
  require(must("an edited file is read", [&] { return elf::File(edited).linking(); }) ==
              elf::changed(file.linking(), changes),
          "an edited file asks for what was planned");
}

}  // namespace felloe::fuzz
