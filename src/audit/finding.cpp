#include "audit/finding.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

#include "base/format.hpp"

namespace felloe::audit {

std::string_view level_name(Level level) {
  if (level == Level::note) return "note";
  return level == Level::warning ? "warning" : "error";
}

std::string some_of(const Strings& symbols) {
  constexpr std::size_t most = 3;
  Strings shown;
  for (std::size_t i = 0; i < std::min(most, symbols.size()); ++i) {
    shown.push_back(demangle(symbols[i]));
  }
  const std::string text = join(shown, ", ");
  return symbols.size() > most ? fmt::format("{} and {} more", text, symbols.size() - most) : text;
}

std::string demangle(const std::string& symbol) {
  // Substitutions can make the readable form exponentially longer.
  constexpr std::size_t longest = 400;
  if (!symbol.starts_with("_Z") || symbol.size() > longest) return symbol;
  int status = 0;
  const std::unique_ptr<char, void (*)(void*)> plain(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, &status), std::free);
  return plain ? plain.get() : symbol;
}

}  // namespace felloe::audit
