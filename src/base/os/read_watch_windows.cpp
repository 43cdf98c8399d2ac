// Windows tells an ordinary user of no reads, so there is never an answer.
#include "base/read_watch.hpp"

namespace felloe {

struct ReadWatch::State {};

ReadWatch::ReadWatch(const std::vector<fs::path>& /*roots*/) {}

ReadWatch::~ReadWatch() = default;

std::optional<std::set<fs::path>> ReadWatch::finish() {
  return std::nullopt;
}

}  // namespace felloe
