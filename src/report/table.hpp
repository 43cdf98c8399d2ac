// Rows of text in aligned columns.
#pragma once

#include "base/text.hpp"

namespace felloe::report {

std::string render_table(const std::vector<Strings>& rows);

}  // namespace felloe::report
