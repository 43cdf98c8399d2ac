#include "engine/results.hpp"

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/hash.hpp"
#include "base/json.hpp"
#include "store/cache.hpp"
#include "store/leases.hpp"
#include "store/tree.hpp"

namespace felloe::engine {

Variables all_inputs(const std::vector<Job>& jobs, const std::vector<Outcome>& outcomes,
                     std::size_t index) {
  Variables inputs = jobs[index].inputs;
  for (const std::size_t need : jobs[index].needs) {
    for (const auto& [name, value] : outcomes[need].result.outputs)
      inputs[fmt::format("{} (from {})", name, jobs[need].step)] = sha256(value).hex();
    for (const auto& [name, tree] : outcomes[need].result.trees)
      inputs[fmt::format("content of {} (from {})", name, jobs[need].step)] = tree;
  }
  return inputs;
}

std::string key_of(const std::string& step, const Variables& inputs) {
  Sha256 hash;
  hash.field(step);
  for (const auto& [name, value] : inputs) hash.field(name).field(value);
  return hash.finish().hex();
}

// A kept result is the digest of its text, a newline, and that text.
std::optional<Result> find_result(const std::string& key, const Observe& observe,
                                  Strings& reasons) {
  const fs::path file = cache_entry("results", key);
  if (!fs::exists(file)) return std::nullopt;
  try {
    const std::string content = read_file(file);
    const auto parts = split_once(content, "\n");
    if (!parts || parts->first != sha256(parts->second).hex()) fail("its kept result is damaged");
    const Result result = parse_json(parts->second, file.string()).at("result").get<Result>();
    for (const auto& [name, value] : result.observed) {
      if (observe(name) != value) reasons.push_back(name + " changed");
    }
    if (!reasons.empty()) return std::nullopt;
    for (const auto& [name, tree] : result.trees) {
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
  const std::string text = compact_json({{"format", 1}, {"result", result}});
  write_file(cache_entry("results", key), sha256(text).hex() + "\n" + text);
}

void forget_result(const std::string& key) {
  remove_tree(cache_entry("results", key));
}

History::History(const std::string& project)
    : folder_(cache_entry("history", store::short_key(project))) {}

fs::path History::file_of(const std::string& job) const {
  return folder_ / store::short_key(job);
}

Strings History::changes(const std::string& job, const Variables& inputs) const {
  Variables before;
  try {
    before = read_json(file_of(job)).at("inputs").get<Variables>();
  } catch (const std::exception&) {
    return {"it has no earlier result"};
  }
  Strings changed;
  for (const auto& [name, value] : inputs) {
    if (!before.contains(name) || before[name] != value) changed.push_back(name + " changed");
  }
  for (const auto& [name, value] : before) {
    if (!inputs.contains(name)) changed.push_back(name + " was removed");
  }
  return changed.empty() ? Strings{"its result is no longer in the cache"} : changed;
}

void History::note(const std::string& job, const Variables& inputs) const {
  const std::string text = compact_json({{"format", 1}, {"inputs", inputs}});
  if (!fs::exists(file_of(job)) || read_file(file_of(job)) != text) write_file(file_of(job), text);
}

}  // namespace felloe::engine
