// A job's key, and what has changed in it since the job last succeeded.
#pragma once

#include <functional>

#include "engine/job.hpp"

namespace felloe::engine {

// All that a job's result follows from.
struct Inputs {
  std::string program;  // the digest of felloe itself
  Step step = Step::environment;
  Json spec;
  Json needs = Json::object();  // as in Task

  std::string key() const;
};

// Turns the dotted path of a field in a spec into words for users.
using NameInput = std::function<std::string(const std::string& path)>;

// The inputs that each job of a project had when it last succeeded.
class History {
 public:
  // Without `name_input`, the fields of a spec go by their paths.
  History(const std::string& project, NameInput name_input);

  // Why the job must run. Never empty.
  Strings changes(const std::string& job, const Inputs& inputs) const;
  void note(const std::string& job, const Inputs& inputs) const;

 private:
  std::map<std::string, std::string> named_digests(const Inputs& inputs) const;
  fs::path file_of(const std::string& job) const;

  fs::path folder_;
  NameInput name_input_;
};

}  // namespace felloe::engine
