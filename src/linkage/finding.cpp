#include "linkage/finding.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

#include "base/format.hpp"

namespace felloe::linkage {

std::string Finding::line() const {
  return file.empty() ? message : file + " " + message;
}

void append(Findings& findings, const Findings& more) {
  findings.insert(findings.end(), more.begin(), more.end());
}

Findings check_openmp_runtimes(const Strings& runtimes) {
  if (runtimes.size() < 2) return {};
  return {{"openmp", Level::warning, "",
           fmt::format("it has {} OpenMP runtimes, which compete for the cores and can crash: {}",
                       runtimes.size(), join(runtimes, ", "))}};
}

void refuse(const std::string& heading, const Strings& details, std::string hint) {
  constexpr std::size_t most = 12;
  std::string message = heading;
  for (std::size_t i = 0; i < std::min(most, details.size()); ++i) message += "\n  " + details[i];
  if (details.size() > most) message += fmt::format("\n  and {} more", details.size() - most);
  throw Error(message, std::move(hint));
}

Error malformed_member(const std::string& member, const Error& cause) {
  return Error(fmt::format("{}: {}", member, cause.what()),
               "build it again; if it is only data, pass it over with --ignore "
               "(repair.ignore in a recipe)");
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

}  // namespace felloe::linkage
