// A .dll, .pyd or .exe file, and ways through the graph that such files make.
#pragma once

#include "binary/pe/tables.hpp"
#include "linkage/graph.hpp"

namespace felloe::linkage {

class PeBinary : public Binary {
 public:
  // Throws if it is malformed.
  explicit PeBinary(ByteView content) : Binary(content), pe(content), exports(pe::exports(pe)) {}

  std::string name() const override { return file.empty() ? member : file.string(); }
  std::string name_in_chain(const fs::path& found_at) const override;
  std::string file_name() const override;
  std::vector<Section> sections() const override;
  // Its imports, in the order of pe.imports(), and then the DLLs that it forwards exports to.
  Strings needed() const override;
  SymbolNames symbol_names() const override;

  // The same for two files that an installer puts into one folder.
  std::string folder() const;
  bool is_module() const;

  pe::File pe;
  pe::Exports exports;
  std::string installed;   // below site-packages, where it gets there
  fs::path prepared;       // what is taken in place of `file`
  bool included = false;   // asked for, and not only needed
  bool preloaded = false;  // included by its own name, and not as part of a folder
};

// Every object of a graph that the PE format made has a PeBinary.
inline const PeBinary& pe_of(const Object& object) {
  return static_cast<const PeBinary&>(*object.binary);
}

// The files from which loading can start: modules, programs, and DLLs that none of those needs.
std::vector<const Object*> roots_of(const Load& load);
// `start` and all that it needs, each once.
std::vector<const Object*> closure(const Load& load, const Object& start);

// What precedes the last slash; empty if there is none.
std::string folder_of(std::string_view path);
// The release of Visual C++ that a runtime DLL belongs to.
pe::Version runtime_version(const pe::File& file);

}  // namespace felloe::linkage
