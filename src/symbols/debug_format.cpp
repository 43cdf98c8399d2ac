#include "symbols/debug_format.hpp"

namespace felloe::symbols {

Strings KeptDebugFiles::trees() const {
  Strings digests{sources, pdbs, dsyms};
  std::erase(digests, "");
  return digests;
}

std::string render(const FilingReport& report) {
  std::string text = report.summary;
  for (const std::string& warning : report.warnings) text += "warning: " + warning + "\n";
  return text;
}

}  // namespace felloe::symbols
