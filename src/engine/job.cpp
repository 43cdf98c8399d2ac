#include "engine/job.hpp"

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/file_status.hpp"
#include "base/named_secrets.hpp"

namespace felloe::engine {

namespace {

constexpr int format = 2;

void write_versioned(const fs::path& file, Json json) {
  json["format"] = format;
  write_file(file, compact_json(json));
}

Json read_versioned(const fs::path& file) {
  Json json = read_json(file);
  if (json.at("format") != format) fail("{} was written by another version of felloe", file);
  return json;
}

}  // namespace

std::vector<std::size_t> Job::prerequisites() const {
  std::vector<std::size_t> all = needs;
  all.insert(all.end(), gates.begin(), gates.end());
  return all;
}

void write_task(const fs::path& file, const Task& task) {
  Task hidden = task;
  for (Json* part : {&hidden.spec, &hidden.placement}) *part = hide_secrets_in(*part);
  write_versioned(file, hidden);
}

Task read_task(const fs::path& file) {
  return read_versioned(file).get<Task>();
}

void write_outcome(const fs::path& file, const Outcome& outcome) {
  write_versioned(file, outcome);
}

std::optional<Outcome> read_outcome(const fs::path& file) {
  try {
    return read_versioned(file).get<Outcome>();
  } catch (const Error&) {
    return std::nullopt;
  }
}

fs::path log_of(const fs::path& run_folder, const Job& job) {
  return run_folder / "logs" / (replace_all(job.name, " ", "-") + ".log");
}

double seconds_now() {
  return static_cast<double>(time_now()) / one_second;
}

}  // namespace felloe::engine
