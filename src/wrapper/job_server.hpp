// Shares a run's cores among the compilers of all its jobs, so that a job which is alone gets them
// all. A build system may start more compilers than there are cores, and each wrapper waits for
// one.
//
// The wrappers join, and not make, Ninja and cargo through GNU make's protocol. An explicit -j
// turns that protocol off, and most projects pass one; older makes and Ninjas lack it; and a killed
// compiler takes its token with it. Here a core is a file lock, which ends with its holder.
#pragma once

#include "base/file.hpp"

namespace felloe::wrapper {

// It names the server's folder.
constexpr const char* job_server_variable = "FELLOE_JOB_SERVER";

// How much of Python's C API some code was compiled against.
enum class PythonApi { none, limited, full };

class JobServer {
 public:
  static JobServer create(const fs::path& folder, unsigned cores);
  explicit JobServer(fs::path folder);

  bool has_idle_core() const { return try_take_core().has_value(); }
  FileLock take_core() const;
  // Waits while another job runs the same compile, whose object ccache will then have.
  FileLock claim_compile(const std::string& key) const;

  // A build that compiles against Python's full API makes a wheel for no other Python.
  void note_python_api(const std::string& build_id, PythonApi api) const;
  // The most that any of its compiles has used so far.
  PythonApi python_api(const std::string& build_id) const;

 private:
  std::optional<FileLock> try_take_core() const;
  fs::path api_note(const std::string& build_id, PythonApi api) const;

  fs::path folder_;
  unsigned cores_;
};

// What a wrapper holds while its compiler runs. It is empty where the job has no server.
struct Turn {
  std::optional<FileLock> compile, core;
};
// `key` is empty for a call that ccache does not keep.
Turn wait_for_turn(const std::string& key = {});

// Tells the job's server, if it has one.
void note_python_api(PythonApi api);

}  // namespace felloe::wrapper
