#include "environment/minimum_versions.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/process.hpp"

namespace felloe::environment {

std::optional<wheel::Version> version_in(std::string_view text) {
  for (const std::string& word : split_words(text)) {
    const std::string digits = word.substr(std::min(word.find_first_not_of("vV("), word.size()));
    std::string number = digits.substr(0, digits.find_first_not_of("0123456789."));
    if (number.ends_with('.')) number.pop_back();
    if (contains(number, ".") && wheel::Version::try_parse(number))
      return wheel::Version::parse(number);
  }
  return std::nullopt;
}

void check_minimum_version(const std::string& name, const std::string& minimum,
                           const toolchain::JobVariables& variables, const fs::path& folder) {
  const auto program = variables.find(name);
  if (!program) fail("environment.minimum-versions: there is no {} on PATH", name);
  std::string output;
  run_process({{*program, "--version"}, variables.values(), folder},
              [&](std::string_view text) { output += text; });
  const auto version = version_in(output);
  if (!version)
    fail("environment.minimum-versions: `{} --version` gives no version: {}", name, trim(output));
  if (*version < wheel::Version::parse(minimum)) {
    fail("{} is version {}, and environment.minimum-versions asks for {} or newer", name,
         version->text(), minimum);
  }
}

}  // namespace felloe::environment
