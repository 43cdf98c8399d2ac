#include "engine/slurm_commands.hpp"

#include "base/child.hpp"
#include "base/error.hpp"
#include "base/named_secrets.hpp"
#include "store/cache.hpp"

namespace felloe::engine::slurm {
namespace {

// A job that submits another must not hand its own allocation on.
Variables submit_variables() {
  static const Strings of_the_site{"SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_CLUSTERS",
                                   "SLURM_JWT"};
  Variables variables = current_variables();
  const bool in_job = variables.contains("SLURM_JOB_ID");
  std::erase_if(variables, [&](const auto& item) {
    if (has(of_the_site, item.first)) return false;
    return item.first.starts_with("SLURM_") || (in_job && item.first.ends_with("_VISIBLE_DEVICES"));
  });
  variables["FELLOE_CACHE_DIR"] = cache_root();
  return variables;
}

// The user's filters and formats for these programs would hide jobs of the run.
Command command_for(const std::string& cluster, Strings arguments) {
  Variables variables = submit_variables();
  std::erase_if(variables, [](const auto& item) {
    return glob_match_any({"SQUEUE_*", "SACCT_*", "SCANCEL_*", "SLURM_CLUSTERS"}, item.first);
  });
  if (!cluster.empty()) arguments.insert(arguments.begin() + 1, "--clusters=" + cluster);
  return {arguments, variables};
}

// sbatch gives one text for every limit of accounting, and names the limit on a line before it.
Submission::Result meaning_of(const std::string& diagnostics) {
  using Result = Submission::Result;
  if (contains(diagnostics, "MaxSubmitJobPerUser") || contains(diagnostics, "AssocMaxSubmit"))
    return Result::own_limit_reached;
  for (const char* sign : {"MaxSubmit", "GrpSubmit", "temporarily unable", "queue full"}) {
    if (contains(diagnostics, sign)) return Result::queue_full;
  }
  return Result::refused;
}

}  // namespace

JobId JobId::parse(std::string_view text) {
  Strings parts = split(trim(text), ";");
  parts.resize(2);
  return {parts[0], parts[1]};
}

std::string JobId::text() const {
  return cluster.empty() ? number : number + ";" + cluster;
}

bool Status::is_final() const {
  static const Strings states = split_words(
      "BOOT_FAIL CANCELLED COMPLETED DEADLINE FAILED NODE_FAIL OUT_OF_MEMORY PREEMPTED TIMEOUT");
  return has(states, state);
}

bool Status::can_never_start() const {
  // These hold against the job's own request, whatever else is running.
  static const Strings reasons = split_words(
      "PartitionTimeLimit PartitionConfig PartitionNodeLimit BadConstraints *PerJob *PerJobLimit "
      "*PerNode QOSMin* QOSNotAllowed AccountNotAllowed JobHoldMaxRequeue launch?failed*held");
  return state == "PENDING" && glob_match_any(reasons, reason);
}

Queue read_queue(const std::string& cluster) {
  Queue queue;
  for (const std::string& line :
       split_lines(capture(command_for(cluster, {"squeue", "--me", "--all", "--states=all",
                                                 "--noheader", "--format=%i|%T|%r"})))) {
    const Strings fields = split(line, "|");
    if (fields.size() == 3) queue[{fields[0], cluster}] = {fields[1], fields[2]};
  }
  return queue;
}

std::optional<Status> read_account(const JobId& id) {
  if (!find_program("sacct")) return std::nullopt;
  const CapturedOutput output =
      run_captured(command_for(id.cluster, {"sacct", "--jobs=" + id.number, "--allocations",
                                            "--noheader", "--parsable2", "--format=State"}));
  const Strings words = split_words(output.out);  // such as "CANCELLED by 1000"
  if (!output.exit.ok() || words.empty()) return std::nullopt;
  return Status{words[0], "as sacct has it"};
}

void cancel(const std::vector<JobId>& ids) {
  std::map<std::string, Strings> numbers;
  for (const JobId& id : ids) {
    if (!id.number.empty()) numbers[id.cluster].push_back(id.number);
  }
  for (const auto& [cluster, of_cluster] : numbers) {
    Command command = command_for(cluster, {"scancel"});
    extend(command.arguments, of_cluster);
    run_to_the_end(command);
  }
}

Submission submit(const Strings& options) {
  Command command{{"sbatch", "--parsable"}, submit_variables()};
  extend(command.arguments, options);
  pass_secrets_on(*command.variables);
  std::string id;
  std::string diagnostics;
  try {
    const Exit exit = run_process(
        command, [&](std::string_view text) { id += text; },
        [&](std::string_view text) {
          diagnostics += text;
          // At the cluster's own limit sbatch says so, and then waits for minutes.
          if (meaning_of(diagnostics) == Submission::Result::queue_full) fail("the queue is full");
        });
    if (exit.ok()) return {Submission::Result::accepted, JobId::parse(id)};
  } catch (const Error&) {
    if (meaning_of(diagnostics) != Submission::Result::queue_full) throw;
  }
  const Strings lines = split_lines(trim(replace_all(diagnostics, "sbatch: error: ", "")));
  return {.result = meaning_of(diagnostics), .message = join(lines, "; ")};
}

}  // namespace felloe::engine::slurm
