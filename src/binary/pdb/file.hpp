// A PDB: which binary it belongs to, how that was compiled, and from which files. Every method
// throws Error on what is malformed.
#pragma once

#include "binary/pdb/container.hpp"
#include "binary/pe/tables.hpp"

namespace felloe::pdb {

// An object file that was compiled from C or C++ and has functions.
struct Module {
  std::string name;
  std::string compiler;  // "Microsoft (R) Optimizing Compiler"
  std::array<std::uint16_t, 4> version{};
  std::string command_line;  // where it is recorded
  // /GS, as the compiler marks the module, or as any of its functions shows.
  bool stack_checks = false;
};

class File {
 public:
  explicit File(ByteView bytes);

  const pe::PdbId& id() const { return id_; }
  std::vector<Module> modules() const;
  // Each once, as the compiler recorded it.
  Strings source_files() const;

  // Adds the stream, or replaces the one of that name. The id stays as it is.
  Edit plan_named_stream(const std::string& name, ByteView content) const;

 private:
  Container container_;
  Bytes debug_info_;
  pe::PdbId id_;
};

}  // namespace felloe::pdb
