#include "store/cache.hpp"

#include <cstdlib>

#include "base/console.hpp"
#include "base/file_status.hpp"
#include "base/json.hpp"
#include "base/sizes.hpp"
#include "cli/command.hpp"
#include "recipe/values.hpp"
#include "report/table.hpp"
#include "store/prune.hpp"

namespace felloe::cli {
namespace {

ExitCode prune_and_tell(const store::PruneLimits& limits) {
  const store::PruneResult result = store::prune(limits);
  print(fmt::format("removed {} ({}); {} left\n", count_of(result.removed, "entry", "entries"),
                    format_size(result.removed_bytes), format_size(result.kept_bytes)));
  if (result.in_use != 0)
    print(fmt::format("kept {} that a running build may need\n",
                      count_of(result.in_use, "entry", "entries")));
  return ExitCode::success;
}

ExitCode show_info(bool json) {
  struct Use {
    std::uint64_t entries = 0, bytes = 0;
  };
  std::map<std::string, Use> areas;
  Use total;
  for (const store::CacheEntry& entry : store::list_cache()) {
    for (Use* use : {&areas[entry.area], &total})
      *use = {use->entries + 1, use->bytes + entry.bytes};
  }
  Json record{{"format", 1},
              {"folder", cache_root().string()},
              {"bytes", total.bytes},
              {"areas", Json::object()}};
  std::vector<Strings> rows{{"area", "entries", "size"}};
  for (const auto& [name, use] : areas) {
    record["areas"][name] = {{"entries", use.entries}, {"bytes", use.bytes}};
    rows.push_back({name, std::to_string(use.entries), format_size(use.bytes)});
  }
  rows.push_back({"total", std::to_string(total.entries), format_size(total.bytes)});
  print(json ? pretty_json(record)
             : fmt::format("{}\n{}", cache_root(), report::render_table(rows)));
  return ExitCode::success;
}

class Cache : public Subcommand {
 public:
  About about() const override {
    return {.name = "cache",
            .summary = "Show, prune or empty the cache",
            .task = Task::set_up,
            .example = "felloe cache info"};
  }
  std::vector<Option> options() override { return {}; }
  ExitCode run() override { return show_info(false); }
};

class Info : public Subcommand {
 public:
  About about() const override {
    return {.name = "cache info",
            .summary = "Show where the cache is and what it holds",
            .task = Task::set_up,
            .example = "felloe cache info --json"};
  }
  std::vector<Option> options() override { return {{"--json", &json_, "", "Print JSON"}}; }
  ExitCode run() override { return show_info(json_); }

 private:
  bool json_ = false;
};

class Prune : public Subcommand {
 public:
  About about() const override {
    return {
        .name = "cache prune",
        .summary = "Remove the least recently used entries; by default, those unused for 30 days",
        .task = Task::set_up,
        .example = "felloe cache prune --max-size 20G"};
  }

  std::vector<Option> options() override {
    return {{"--max-size", &size_, "SIZE", "Bring the cache down to this, such as 20G"},
            {"--older-than", &age_, "AGE", "Remove what was not used for this long, such as 7d"}};
  }

  ExitCode run() override {
    store::PruneLimits limits;
    if (size_) limits.max_bytes = parse_size(*size_);
    if (age_ || !size_)
      limits.used_since =
          time_now() -
          static_cast<std::int64_t>(std::min(recipe::parse_duration(age_.value_or("30d")), 1e9) *
                                    one_second);
    return prune_and_tell(limits);
  }

 private:
  std::optional<std::string> size_, age_;
};

class Clean : public Subcommand {
 public:
  About about() const override {
    return {.name = "cache clean",
            .summary = "Remove everything that no running build needs",
            .task = Task::set_up,
            .example = "felloe cache clean"};
  }
  std::vector<Option> options() override { return {}; }
  ExitCode run() override { return prune_and_tell({.max_bytes = 0, .choices = true}); }
};

const Registered<Cache> registered;
const Registered<Info> registered_info;
const Registered<Prune> registered_prune;
const Registered<Clean> registered_clean;

}  // namespace
}  // namespace felloe::cli
