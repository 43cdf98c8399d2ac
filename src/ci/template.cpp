#include "ci/template.hpp"

#include <span>

#include "base/embedded.hpp"

namespace felloe::ci {
namespace {

std::string value_of(const Variables& values, const std::string& name) {
  return values.contains(name) ? values.at(name) : "";
}

std::string fill_line(std::string_view line, const Variables& values) {
  const std::string margin(std::min(line.find_first_not_of(' '), line.size()), ' ');
  std::string filled;
  std::string_view rest = line;
  while (const auto start = split_once(rest, "@")) {
    const auto end = split_once(start->second, "@");
    if (!end) break;
    filled += start->first;
    filled += replace_all(value_of(values, std::string(end->first)), "\n", "\n" + margin);
    rest = end->second;
  }
  filled += rest;
  return !line.empty() && trim(filled).empty() ? "" : filled + "\n";
}

std::string fill_included(const std::string& line, const Variables& values,
                          const TemplateLists& lists) {
  const std::string margin = line.substr(0, line.find('%'));
  const std::string_view included = embedded_file("ci/" + split_words(line).at(1));
  std::string text;
  for (const std::string& filled : split_lines(fill_template(included, values, lists)))
    text += filled.empty() ? "\n" : margin + filled + "\n";
  return text;
}

std::string fill_lines(std::span<const std::string> lines, const Variables& values,
                       const TemplateLists& lists) {
  std::string text;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (trim(lines[i]).starts_with("%include ")) {
      text += fill_included(lines[i], values, lists);
      continue;
    }
    if (!lines[i].starts_with('%')) {
      text += fill_line(lines[i], values);
      continue;
    }
    const Strings words = split_words(lines[i]);
    const std::size_t first = i + 1;
    for (int depth = 1; depth > 0 && ++i < lines.size();) {
      if (lines[i].starts_with('%') && !lines[i].starts_with("%include "))
        depth += lines[i] == "%end" ? -1 : 1;
    }
    const auto body = lines.subspan(first, i - first);
    if (words[0] == "%each") {
      for (Variables item : lists.at(words.at(1))) {
        item.insert(values.begin(), values.end());
        text += fill_lines(body, item, lists);
      }
    } else if (value_of(values, words.at(1)).empty() == (words[0] == "%unless")) {
      text += fill_lines(body, values, lists);
    }
  }
  return text;
}

}  // namespace

std::string fill_template(std::string_view text, const Variables& values,
                          const TemplateLists& lists) {
  return fill_lines(split_lines(text), values, lists);
}

}  // namespace felloe::ci
