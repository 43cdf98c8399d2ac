#include "recipe/forms.hpp"

#include <ctime>

#include "base/encoding.hpp"
#include "base/sizes.hpp"
#include "binary/gpu/coverage.hpp"
#include "recipe/values.hpp"
#include "wheel/name.hpp"
#include "wheel/version.hpp"

namespace felloe::recipe {
namespace {

std::string without_prefix(const std::string& text, std::string_view prefix) {
  return text.starts_with(prefix) ? text.substr(prefix.size()) : text;
}

std::string nightly_date(const std::string& text) {
  if (text == "false") return "";
  if (text == "true") return utc_text(std::time(nullptr), "%Y%m%d");
  std::string date = replace_all(text, "-", "");
  if (!parse_number(date)) refuse_value(text, "a date", "write true, or a date such as 2026-01-31");
  return date;
}

}  // namespace

std::string normal_spelling(Form form, const std::string& text) {
  if (text.empty()) return text;
  switch (form) {
    case Form::duration:
      parse_duration(text);
      break;
    case Form::count:
      if (!parse_number(text) || text.size() > 6) refuse_value(text, "a whole number");
      break;
    case Form::size:
      if (parse_size(text) == 0) refuse_value(text, "a size above zero");
      break;
    case Form::name:
      if (!wheel::is_valid_name(text))
        refuse_value(text, "a valid name", "use letters and digits, with . _ or - between them");
      break;
    case Form::version:
      if (!wheel::Version::try_parse(without_prefix(text, ">=")))
        refuse_value(text, "a version", "write one such as 1.2.3");
      return without_prefix(text, ">=");
    case Form::local_version:
      if (!wheel::parse_local_label(without_prefix(text, "+")))
        refuse_value(text, "a local version", "use letters, digits and dots, as in cu129");
      return without_prefix(text, "+");
    case Form::nightly:
      return nightly_date(text);
    case Form::gpu_target:
      gpu::find_target({}, text);  // throws where it is not the name of one
      break;
    case Form::variable:
      if (text.find_first_of("= ") != std::string::npos)
        refuse_value(text, "the name of a variable", "values go into build.env");
      break;
    case Form::requirement:
      if (contains(text, "\n")) refuse_value(text, "one requirement", "write a list");
      break;
    case Form::text:
    case Form::command:
      break;
  }
  return text;
}

}  // namespace felloe::recipe
