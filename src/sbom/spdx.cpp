#include "sbom/spdx.hpp"

#include <algorithm>

#include "base/embedded.hpp"
#include "base/text.hpp"

namespace felloe::sbom {
namespace {

const Strings& known_names() {
  static const Strings names = [] {
    Strings all;
    for (const std::string& line : split_lines(embedded_file("licences.txt"))) {
      if (!line.starts_with('#')) extend(all, split_words(line));
    }
    return all;
  }();
  return names;
}

}  // namespace

LicenceForm licence_form(std::string_view licence) {
  if (has(known_names(), licence) && !contains(licence, "-exception")) return LicenceForm::id;
  bool wants_name = true;
  bool wants_exception = false;
  int depth = 0;
  for (const std::string& word :
       split_words(replace_all(replace_all(licence, "(", " ( "), ")", " ) "))) {
    if (word == (wants_name ? "(" : ")")) {
      depth += wants_name ? 1 : -1;
      if (depth < 0) return LicenceForm::name;
      continue;
    }
    const bool is_name = word.starts_with("LicenseRef-") || has(known_names(), word);
    const bool fits = wants_name ? is_name && contains(word, "-exception") == wants_exception
                                 : has({"AND", "OR", "WITH"}, word);
    if (!fits) return LicenceForm::name;
    wants_exception = word == "WITH";
    wants_name = !wants_name;
  }
  return wants_name || depth != 0 ? LicenceForm::name : LicenceForm::expression;
}

std::string spdx_from_debian(const std::string& licence) {
  Strings words = split_words(licence);
  for (std::string& word : words) {
    std::string name = to_lower(word);
    if (name == "and" || name == "or") word = to_upper(word);
    if (name == "expat") name = "mit";
    if (glob_match("*gpl-[0-9]*", name)) {
      const bool later = name.ends_with('+');
      if (later) name.pop_back();
      name += std::string(contains(name, ".") ? "" : ".0") + (later ? "-or-later" : "-only");
    }
    const auto known = std::ranges::find(known_names(), name, to_lower);
    if (known != known_names().end()) word = *known;
  }
  const std::string spdx = join(words, " ");
  return licence_form(spdx) == LicenceForm::name ? licence : spdx;
}

}  // namespace felloe::sbom
