#include "engine/results.hpp"

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/hash.hpp"
#include "store/cache.hpp"
#include "store/tree.hpp"

namespace felloe::engine {

namespace {

std::string describe_change(const Observation& observation) {
  switch (observation.kind) {
    case Observation::Kind::path:
      return fmt::format("path {} changed", observation.subject);
    case Observation::Kind::pins:
      return fmt::format("the choice of {} changed", observation.subject);
    case Observation::Kind::recipe_folder:
      return fmt::format("a file under {} changed, and the job can read it through {{recipe}}",
                         observation.subject);
    case Observation::Kind::checkout:
      return fmt::format("its last result was made from the files of {}", observation.subject);
    case Observation::Kind::indexes:
    case Observation::Kind::constraints:
      return fmt::format("{} changed", observation.subject);
  }
  return observation.subject;
}

}  // namespace

// A kept result is the digest of its text, a newline, and that text.
std::optional<Result> find_result(const std::string& key, const Observe& observe,
                                  Strings& reasons) {
  const fs::path file = cache_entry("results", key);
  if (!fs::exists(file)) return std::nullopt;
  try {
    const std::string content = read_file(file);
    const auto parts = split_once(content, "\n");
    if (!parts || parts->first != sha256(parts->second).hex()) fail("its kept result is damaged");
    const auto result = parse_json(parts->second, file.string()).at("result").get<Result>();
    extend(reasons, result.not_reusable);
    for (const Observation& observation : result.observed) {
      if (observe(observation) == observation.digest) continue;
      reasons.push_back(describe_change(observation));
      // The paths that follow are another checkout's, and say nothing of this one.
      if (observation.kind == Observation::Kind::checkout) break;
    }
    if (!reasons.empty()) return std::nullopt;
    for (const std::string& tree : result.trees) {
      if (!store::has_tree(tree)) fail("its files are no longer in the cache");
    }
    touch_entry(file);
    return result;
  } catch (const Error& error) {
    reasons.emplace_back(error.what());
    return std::nullopt;
  }
}

void keep_result(const std::string& key, const Result& result) {
  const std::string text = compact_json({{"format", 2}, {"result", result}});
  write_file(cache_entry("results", key), sha256(text).hex() + "\n" + text);
}

void forget_result(const std::string& key) {
  remove_tree(cache_entry("results", key));
}

}  // namespace felloe::engine
