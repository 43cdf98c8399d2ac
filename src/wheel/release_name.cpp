#include "wheel/release_name.hpp"

#include "base/error.hpp"
#include "wheel/name.hpp"

namespace felloe::wheel {
namespace {

constexpr std::string_view sdist_ending = ".tar.gz";

}  // namespace

bool is_sdist_name(std::string_view file_name) {
  return file_name.ends_with(sdist_ending);
}

ReleaseName ReleaseName::of_file(std::string_view file_name) {
  if (!is_sdist_name(file_name)) {
    const WheelName name = WheelName::parse(file_name);
    return {normalize_name(name.distribution), Version::parse(name.version)};
  }
  // Older backends leave the hyphens in a project's name.
  const std::string_view stem = file_name.substr(0, file_name.size() - sdist_ending.size());
  const std::size_t hyphen = stem.rfind('-');
  const auto version =
      hyphen == stem.npos ? std::nullopt : Version::try_parse(stem.substr(hyphen + 1));
  if (!version || !is_valid_name(stem.substr(0, hyphen)))
    fail("{} is not named as an sdist is: NAME-VERSION.tar.gz", file_name);
  return {normalize_name(stem.substr(0, hyphen)), *version};
}

}  // namespace felloe::wheel
