// The recipe that does what cibuildwheel would, from [tool.cibuildwheel] and the CIBW_* variables.
#pragma once

#include "base/system.hpp"
#include "recipe/choices.hpp"
#include "recipe/node.hpp"

namespace felloe::recipe::cibuildwheel {

struct Request {
  Node table;                    // [tool.cibuildwheel]
  Variables variables;           // CIBW_*
  const Node* groups = nullptr;  // [dependency-groups]
  fs::path project;
  // The way up to the folder that cibuildwheel would be run in, such as ".."; mostly empty.
  std::string top;
  std::string requires_python;
  bool uses_rust = false, enables_fortran = false;
  Strings pythons, platforms;           // from the command line
  std::optional<EnvironmentKind> kind;  // from --set environment.kind
};

// Something that does not carry over.
struct Note {
  std::string message, hint;
  bool blocks = false;  // a wheel that is built without it may be wrong
  Strings builds;       // the ids that it is about; empty for all
};

struct Translation {
  Node recipe;
  std::vector<Note> notes;
  Strings identifiers;  // what cibuildwheel would build
  Variables left_out;   // those of them that the recipe lacks, each with the reason
};

Translation translate(const Request& request);

}  // namespace felloe::recipe::cibuildwheel
