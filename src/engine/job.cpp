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

Json to_json(const Job& job) {
  return {{"name", job.name},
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
  job = {json.at("name").text(),
         json.at("step").text(),
         json.at("spec").get<Variables>(),
         json.at("inputs").get<Variables>(),
         json.at("needs").get<std::vector<std::size_t>>(),
         json.at("after").get<std::vector<std::size_t>>(),
         json.at("exclusive").text(),
         json.at("timeout").get<double>(),
         json.at("parallel").get<bool>(),
         json.at("always").get<bool>(),
         json.at("batch_arguments").get<Strings>()};
}

Json to_json(const Result& result) {
  return {{"outputs", result.outputs},
          {"trees", result.trees},
          {"observed", result.observed},
          {"notes", result.notes},
          {"warnings", result.warnings}};
}

void from_json(const Json& json, Result& result) {
  result = {json.at("outputs").get<Variables>(), json.at("trees").get<Variables>(),
            json.at("observed").get<Variables>(), json.at("notes").get<Variables>(),
            json.at("warnings").get<Strings>()};
}

Json to_json(const Outcome& outcome) {
  return {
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
             json.at("key").text(),
             json.at("result").get<Result>(),
             json.at("reasons").get<Strings>(),
             json.at("error").text(),
             json.at("hint").text(),
             json.at("started").get<double>(),
             json.at("ended").get<double>(),
             json.at("cores").get<unsigned>(),
             json.at("attempts").get<unsigned>()};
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
  return {json.at("step").text(),           json.at("key").text(),
          json.at("spec").get<Variables>(), json.at("needs").get<std::map<std::string, Result>>(),
          json.at("cores").get<unsigned>(), json.at("afresh").get<bool>(),
          json.at("retry").get<bool>(),     json.at("answer").get<std::string>()};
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
