// A run as one page, with no script and nothing to fetch.
#pragma once

#include "report/summary.hpp"

namespace felloe::report {

std::string to_html(const RunSummary& run);

}  // namespace felloe::report
