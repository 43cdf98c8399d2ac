// Jobs, as data. A job is a function of its inputs, so its result can be kept and found again by
// their hash. The engine knows nothing of what jobs do.
#pragma once

#include <vector>

#include "base/json.hpp"
#include "base/system.hpp"
#include "base/text.hpp"

namespace felloe::engine {

struct Job {
  std::string name;  // unique in its graph
  std::string step;
  Variables spec;                  // what to do
  Variables inputs;                // digests by name; with the results of `needs` they make the key
  std::vector<std::size_t> needs;  // earlier jobs that must succeed
  std::vector<std::size_t> after;  // earlier jobs that must merely have ended
  std::string exclusive;           // jobs that share one never run together
  double timeout = 0;              // seconds; 0 for none
  bool parallel = false;           // it can use many cores
  bool always = false;             // it looks at the machine, so its result is never kept
  Strings batch_arguments;         // what it asks of Slurm
};

struct Result {
  // These two are inputs of the jobs that need this one.
  Variables outputs;
  Variables trees;  // digests of stored folders
  // Inputs that showed only while the job ran. The result holds while they stay the same.
  Variables observed;
  Variables notes;
  Strings warnings;
};

enum class State { waiting, running, done, cached, failed, blocked, cancelled };

std::string_view state_name(State state);

struct Outcome {
  State state = State::waiting;
  std::string key;
  Result result;
  Strings reasons;  // why it ran, or why it did not have to
  std::string error, hint;
  double started = 0, ended = 0;  // seconds since 1970
  unsigned cores = 0;
  unsigned attempts = 0;

  bool succeeded() const { return state == State::done || state == State::cached; }
  bool over() const { return state != State::waiting && state != State::running; }
  double seconds() const { return ended - started; }
};

// What the process that runs a job is given.
struct Task {
  std::string step;
  std::string key;
  Variables spec;
  std::map<std::string, Result> needs;  // by step
  unsigned cores = 1;
  bool afresh = false;  // it may reuse nothing of its own earlier runs
  bool retry = false;   // nor trust any cache
  fs::path answer;      // where it writes an Outcome with its result or error
};

Json to_json(const Job& job);
void from_json(const Json& json, Job& job);
Json to_json(const Result& result);
void from_json(const Json& json, Result& result);
Json to_json(const Outcome& outcome);
void from_json(const Json& json, Outcome& outcome);

void write_task(const fs::path& file, const Task& task);
Task read_task(const fs::path& file);
void write_outcome(const fs::path& file, const Outcome& outcome);
// Nothing where the file is missing or damaged.
std::optional<Outcome> read_outcome(const fs::path& file);

double seconds_now();

}  // namespace felloe::engine
