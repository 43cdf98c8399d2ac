#include "pipeline/run.hpp"

namespace felloe::pipeline {

const engine::Outcome* Run::outcome(std::size_t build, const std::string& step) const {
  const auto job = graph.jobs_of[build].find(step);
  return job != graph.jobs_of[build].end() ? &outcomes[job->second] : nullptr;
}

std::string Run::note(std::size_t build, const std::string& step, const std::string& name) const {
  const engine::Outcome* found = outcome(build, step);
  return found != nullptr && found->result.notes.contains(name) ? found->result.notes.at(name) : "";
}

}  // namespace felloe::pipeline
