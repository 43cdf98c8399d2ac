// A library or program of any format, wherever it is: in the wheel, in another distribution or on
// this machine. Each format derives a class that holds the parsed file.
#pragma once

#include <optional>

#include "base/file.hpp"
#include "base/text.hpp"
#include "linkage/string_abi.hpp"

namespace felloe::linkage {

// A section that takes room in the file.
struct Section {
  enum class Kind { machine_code, gpu_code, debug_information, symbol_table, data };

  std::string name;
  Kind kind = Kind::data;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::uint64_t padded_size = 0;
};

// What a binary gives to others and takes from them, by name. Weak symbols are left out.
struct SymbolNames {
  std::vector<std::string_view> exports, imports;
};

class Binary {
 public:
  explicit Binary(ByteView content) : bytes(content) {}
  Binary(const Binary&) = delete;
  Binary& operator=(const Binary&) = delete;
  virtual ~Binary() = default;

  // How a message names it.
  virtual std::string name() const = 0;
  // How a chain of needs names it, as "libfoo.so.1 (/opt/foo/lib)". See Object::found_at.
  virtual std::string name_in_chain(const fs::path& found_at) const = 0;
  // The name by which the loader finds it.
  virtual std::string file_name() const = 0;

  virtual std::vector<Section> sections() const = 0;
  // The libraries that it asks for, and its own search path, as the file spells them.
  virtual Strings needed() const = 0;
  virtual Strings search_path() const { return {}; }
  // The views last as long as this object. Throws if the tables are malformed.
  virtual SymbolNames symbol_names() const = 0;
  Strings export_names() const {
    const SymbolNames names = symbol_names();
    return {names.exports.begin(), names.exports.end()};
  }
  virtual StringAbi string_abi() const { return StringAbi::none; }
  virtual bool wants_executable_stack() const { return false; }

  ByteView bytes;
  std::string member;        // its name in an archive or RECORD, if it has one
  fs::path file;             // on this machine, if it is there
  std::string distribution;  // the other distribution that has it
  std::optional<MappedFile> mapping;
};

}  // namespace felloe::linkage
