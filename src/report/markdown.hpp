// A run in brief, for a CI service's summary page.
#pragma once

#include "report/summary.hpp"

namespace felloe::report {

std::string to_markdown(const RunSummary& run);

}  // namespace felloe::report
