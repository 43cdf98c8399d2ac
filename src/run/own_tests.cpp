#include "run/own_tests.hpp"

#include <algorithm>

namespace felloe::run {

namespace {

std::map<std::string, Json> test_settings(const Json& settings) {
  std::map<std::string, Json> selected;
  for (const auto& [key, value] : settings.items()) {
    if (key.starts_with("test.") && !key.ends_with("timeout")) selected[key] = value;
  }
  return selected;
}

void put_test(BuildRecord& record, const TestRecord& test) {
  std::erase_if(record.tests, [&](const TestRecord& old) { return old.is_same_test(test); });
  record.tests.push_back(test);
}

}  // namespace

bool is_own_test(const BuildRecord& record, const RunBuild& build) {
  // A record of release 0.1.0 has no digests, so only the recipe's keys can be compared.
  if (record.own_tests.empty())
    return test_settings(record.settings) == test_settings(build.settings);
  const auto own = record.own_tests.find(build.id.text());
  if (own != record.own_tests.end()) return own->second == build.test_digest;
  // An abi3 wheel may be tested on a Python that it was not built with.
  return std::ranges::any_of(record.own_tests,
                             [&](const auto& other) { return other.second == build.test_digest; });
}

bool add_later_test(BuildRecord& record, const RunBuild& build, const TestRecord& test) {
  const bool counts = test.result == Verdict::failed ||
                      (test.result == Verdict::passed && is_own_test(record, build));
  if (counts) put_test(record, test);
  return counts;
}

void carry_failures_over(const BuildRecord& earlier, BuildRecord& record) {
  if (earlier.wheel.sha256 != record.wheel.sha256) return;
  for (const TestRecord& old : earlier.tests) {
    if (old.result != Verdict::failed) continue;
    const auto now = std::ranges::find_if(
        record.tests, [&](const TestRecord& one) { return one.is_same_test(old); });
    if (now == record.tests.end() || now->result != Verdict::passed) put_test(record, old);
  }
}

}  // namespace felloe::run
