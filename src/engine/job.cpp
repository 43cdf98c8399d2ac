#include "engine/job.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/file_status.hpp"
#include "base/json.hpp"

namespace felloe::engine {
namespace {

constexpr int format = 1;
constexpr std::array<std::string_view, 7> state_names{"waiting", "running", "done",     "cached",
                                                      "failed",  "blocked", "cancelled"};

}  // namespace

std::string_view state_name(State state) {
  return state_names.at(static_cast<std::size_t>(state));
}

void to_json(Json& json, const Job& job) {
  json = {{"name", job.name},
          {"step", job.step},
          {"spec", job.spec},
          {"inputs", job.inputs},
          {"needs", job.needs},
          {"after", job.after},
          {"exclusive", job.exclusive},
          {"timeout", job.timeout},
          {"parallel", job.parallel},
          {"always", job.always},
          {"batch_arguments", job.batch_arguments}};
}

void from_json(const Json& json, Job& job) {
  job = {json.at("name"),     json.at("step"),   json.at("spec"),           json.at("inputs"),
         json.at("needs"),    json.at("after"),  json.at("exclusive"),      json.at("timeout"),
         json.at("parallel"), json.at("always"), json.at("batch_arguments")};
}

void to_json(Json& json, const Result& result) {
  json = {{"outputs", result.outputs},
          {"trees", result.trees},
          {"observed", result.observed},
          {"notes", result.notes},
          {"warnings", result.warnings}};
}

void from_json(const Json& json, Result& result) {
  result = {json.at("outputs"), json.at("trees"), json.at("observed"), json.at("notes"),
            json.at("warnings")};
}

void to_json(Json& json, const Outcome& outcome) {
  json = {
      {"format", format},         {"state", state_name(outcome.state)}, {"key", outcome.key},
      {"result", outcome.result}, {"reasons", outcome.reasons},         {"error", outcome.error},
      {"hint", outcome.hint},     {"started", outcome.started},         {"ended", outcome.ended},
      {"cores", outcome.cores},   {"attempts", outcome.attempts}};
}

void from_json(const Json& json, Outcome& outcome) {
  const auto* state = std::ranges::find(state_names, json.at("state").get<std::string>());
  if (json.at("format") != format || state == state_names.end())
    fail("a job's outcome is not of format {}", format);
  outcome = {static_cast<State>(state - state_names.begin()),
             json.at("key"),
             json.at("result"),
             json.at("reasons"),
             json.at("error"),
             json.at("hint"),
             json.at("started"),
             json.at("ended"),
             json.at("cores"),
             json.at("attempts")};
}

void write_task(const fs::path& file, const Task& task) {
  write_file(file, compact_json({{"format", format},
                                 {"step", task.step},
                                 {"key", task.key},
                                 {"spec", task.spec},
                                 {"needs", task.needs},
                                 {"cores", task.cores},
                                 {"afresh", task.afresh},
                                 {"retry", task.retry},
                                 {"answer", task.answer.string()}}));
}

Task read_task(const fs::path& file) {
  const Json json = read_json(file);
  if (json.at("format") != format) fail("{} is not a task of format {}", file, format);
  return {
      json.at("step"),  json.at("key"),    json.at("spec"),  json.at("needs"),
      json.at("cores"), json.at("afresh"), json.at("retry"), json.at("answer").get<std::string>()};
}

void write_outcome(const fs::path& file, const Outcome& outcome) {
  write_file(file, compact_json(outcome));
}

std::optional<Outcome> read_outcome(const fs::path& file) {
  try {
    return read_json(file).get<Outcome>();
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

double seconds_now() {
  return static_cast<double>(time_now()) / one_second;
}

}  // namespace felloe::engine
