// The templates of data/ci. `@name@` stands for a value, and further lines of a value are indented
// as its first. A line that holds nothing but an empty value is dropped. The lines between
// `%if name`, `%unless name` or `%each list` and their `%end` are kept, dropped or repeated.
// `%include FILE`, which may be indented, stands for the filled lines of another template.
#pragma once

#include <vector>

#include "base/system.hpp"
#include "base/text.hpp"

namespace felloe::ci {

using TemplateLists = std::map<std::string, std::vector<Variables>>;

// A name that `values` lacks counts as empty.
std::string fill_template(std::string_view text, const Variables& values,
                          const TemplateLists& lists);

}  // namespace felloe::ci
