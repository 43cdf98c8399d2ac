#include "wrapper/job_server.hpp"

#include <thread>

#include "base/system.hpp"

namespace felloe::wrapper {
namespace {

// It is set for the programs that a wrapper starts. They may call wrappers in turn, as nvcc and
// rustc do, and would then wait for the core that they have.
constexpr const char* has_core_variable = "FELLOE_HAS_CORE";

}  // namespace

JobServer JobServer::create(const fs::path& folder, unsigned cores) {
  write_file(folder / "cores", std::to_string(cores));
  return JobServer(folder);
}

JobServer::JobServer(fs::path folder)
    : folder_(std::move(folder)),
      cores_(static_cast<unsigned>(std::stoul(read_file(folder_ / "cores")))) {}

std::optional<FileLock> JobServer::try_take_core() const {
  for (unsigned core = 0; core < cores_; ++core) {
    if (auto lock = FileLock::try_acquire(folder_ / fmt::format("core-{}", core))) return lock;
  }
  return std::nullopt;
}

FileLock JobServer::take_core() const {
  // Only the first of those who wait looks at all the cores, and so it can do that often.
  std::optional<FileLock> first_in_line;
  while (true) {
    if (auto core = try_take_core()) return std::move(*core);
    if (!first_in_line) first_in_line = FileLock::acquire(folder_ / "line");
    std::this_thread::sleep_for(std::chrono::milliseconds(3));
  }
}

FileLock JobServer::claim_compile(const std::string& key) const {
  return FileLock::acquire(folder_ / ("compile-" + key));
}

fs::path JobServer::api_note(const std::string& build_id, PythonApi api) const {
  return folder_ / fmt::format("api-{}-{}", static_cast<int>(api), build_id);
}

void JobServer::note_python_api(const std::string& build_id, PythonApi api) const {
  if (api > python_api(build_id)) write_file(api_note(build_id, api), "");
}

PythonApi JobServer::python_api(const std::string& build_id) const {
  for (const PythonApi api : {PythonApi::full, PythonApi::limited}) {
    if (fs::exists(api_note(build_id, api))) return api;
  }
  return PythonApi::none;
}

Turn wait_for_turn(const std::string& key) {
  const auto folder = variable(job_server_variable);
  if (!folder || variable(has_core_variable)) return {};
  set_variable(has_core_variable, "1");
  Turn turn;
  try {
    const JobServer server(*folder);
    if (!key.empty()) turn.compile = server.claim_compile(key);
    turn.core = server.take_core();
  } catch (const std::exception&) {
    // A build system's sandbox may hide the server, and its compilers then run at once.
  }
  return turn;
}

void note_python_api(PythonApi api) {
  if (api == PythonApi::none) return;
  const auto folder = variable(job_server_variable);
  const auto build_id = variable("FELLOE_BUILD_ID");
  try {
    if (folder && build_id) JobServer(*folder).note_python_api(*build_id, api);
  } catch (const std::exception&) {
    // The other Pythons then wait for this job to end.
  }
}

}  // namespace felloe::wrapper
