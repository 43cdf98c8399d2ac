#include "toolchain/elf_locator.hpp"

#include "base/embedded.hpp"
#include "base/file.hpp"
#include "base/log.hpp"
#include "binary/elf/file.hpp"

namespace felloe::toolchain {
namespace {

std::string c_literal(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) literal += fmt::format("\\{:03o}", static_cast<unsigned char>(c));
  return literal + '"';
}

// Nothing for bytes that are not loaded, such as debug information.
std::optional<std::uint64_t> address_of(const elf::File& file, std::uint64_t offset) {
  for (const elf::Segment& segment : file.segments()) {
    if (segment.type == elf::pt::load && offset >= segment.offset &&
        offset - segment.offset < segment.file_size)
      return segment.address + (offset - segment.offset);
  }
  return std::nullopt;
}

}  // namespace

bool make_locator(const Command& compiler, ByteView library, const repair::PrefixPaths& paths,
                  const fs::path& file) {
  const elf::File parsed(library);
  std::string rows;
  for (const repair::PrefixString& string : paths.strings) {
    const auto address = address_of(parsed, string.offset);
    if (!address) continue;
    for (const repair::PathChoice& choice : string.choices) {
      rows += fmt::format("{{{}, {}, {}, {}, {}}},\n", *address, string.room,
                          c_literal(string.text), c_literal(choice.probe), c_literal(choice.text));
    }
  }
  if (rows.empty()) return false;

  const TempDir scratch;
  write_file(scratch.path() / "locator.c", embedded_file("toolchain/locator.c"));
  write_file(scratch.path() / "choices.h", rows);
  fs::create_directories(file.parent_path());
  Command command = compiler;
  command.folder = scratch.path();
  extend(command.arguments, {"-shared", "-fPIC", "-O2", "-g0", "-s", "-fstack-protector-all",
                             "locator.c", "-Wl,-z,relro,-z,now,-z,noexecstack", "-o", file});
  run_checked(command, fmt::format("making {}: the compiler", file.filename()));
  return true;
}

}  // namespace felloe::toolchain
