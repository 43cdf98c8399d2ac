// Where Python code can run before a file of a wheel is loaded, and so tell Windows where to look.
#pragma once

#include <map>

#include "linkage/pe/binary.hpp"
#include "wheel/wheel.hpp"

namespace felloe::linkage {

// Ends the name of a module that a Python file of the module's name loads.
constexpr std::string_view loaded_module_suffix = ".felloe.pyd";

// The Python file that can load a module: "demo/core.cp312-win_amd64.pyd" gives "demo/core.py".
std::string loader_file_of(const std::string& member);

class Packages {
 public:
  // `namespaces` are dotted names of packages that other distributions add to as well. Those with
  // no __init__.py, or one that extends its path, are known without being named.
  Packages(const wheel::Wheel& wheel, const Strings& namespaces);

  // The member that runs first: the __init__.py of the outermost package around the file, or the
  // Python file that loads it.
  std::optional<std::string> hook_of(const PeBinary& binary) const;
  // The __init__.py of every outermost package.
  Strings inits() const;
  // Whether its code, going by the text, already gives Windows this folder to search. What a
  // repair by felloe wrote counts only with `by_felloe`.
  bool adds_folder(const std::string& init, const std::string& folder,
                   bool by_felloe = false) const;
  // Whether it adds the folder of the file, or of a copy of it in the wheel.
  bool reaches(const std::string& init, const Object& object, const Load& load) const;

 private:
  std::optional<std::string> init_above(const std::string& installed) const;

  const wheel::Wheel& wheel_;
  std::map<std::string, std::string> inits_;  // by folder below site-packages
};

}  // namespace felloe::linkage
