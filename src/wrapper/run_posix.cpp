#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <memory>

#include "base/console.hpp"
#include "base/error.hpp"
#include "base/file.hpp"
#include "base/file_status.hpp"
#include "base/hash.hpp"
#include "base/os/spawn_posix.hpp"
#include "wrapper/ccache.hpp"
#include "wrapper/check_cache.hpp"
#include "wrapper/job_server.hpp"
#include "wrapper/outcome.hpp"
#include "wrapper/run.hpp"
#include "wrapper/rustc.hpp"

namespace felloe::wrapper {
namespace {

// Anything but a regular file is left to the compiler, since a pipe can be read only once.
std::optional<std::string> read_if_possible(const std::string& name) {
  std::error_code ignored;
  if (!fs::is_regular_file(name, ignored) || access(name.c_str(), R_OK) != 0) return std::nullopt;
  return read_file(name);
}

fs::path follow_links(const fs::path& path) {
  const std::unique_ptr<char, void (*)(void*)> real(realpath(path.c_str(), nullptr), std::free);
  return real ? fs::path(real.get()) : path.lexically_normal();
}

void write_at_once(int descriptor, std::string_view text, const fs::path& file) {
  if (write(descriptor, text.data(), text.size()) != static_cast<ssize_t>(text.size()))
    fail_with_errno("write", file);
}

// A single write keeps the lines of parallel compiles apart.
void append_to(const fs::path& file, std::string_view lines) {
  const int descriptor = open(file.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
  // A build system's sandbox may hide the job's folder, as it may clear the variables.
  if (descriptor < 0) return;
  write_at_once(descriptor, lines, file);
  close(descriptor);
}

// The file has no name in any folder, so it lasts exactly as long as the processes that hold it.
// The result is negative where it cannot be made.
int open_nameless_file(const fs::path& folder) {
  std::string name = (folder / "felloe-XXXXXX").string();
  const int descriptor = mkstemp(name.data());
  if (descriptor >= 0) unlink(name.c_str());
  return descriptor;
}

std::string make_response_file(const Strings& words) {
  const fs::path folder = variable("TMPDIR").value_or("/tmp");
  const int descriptor = open_nameless_file(folder);
  if (descriptor < 0) fail_with_errno("create a file in", folder);
  write_at_once(descriptor, response_file_text(words), folder);
  return fmt::format("/proc/{}/fd/{}", fs::read_symlink("/proc/self").string(), descriptor);
}

Strings caller_arguments(const Settings& settings, const Call& call) {
  // Well below what any Linux allows, so that the compiler can add to it for the linker.
  constexpr std::size_t longest_command = 32'000;
  if (!call.has_expanded_files || join(call.arguments, " ").size() <= longest_command)
    return call.arguments;
  const std::string file = make_response_file(call.arguments);
  return settings.driver == Driver::nvcc ? Strings{"--options-file", file} : Strings{"@" + file};
}

void find_own_usr_local(Surroundings& surroundings) {
  const fs::path own = machine_folder(surroundings.work_folder) / "usr/local";
  std::error_code missing;
  if (surroundings.work_folder.empty() || !fs::is_directory(own / "include", missing)) return;
  surroundings.own_usr_local = own;
  surroundings.usr_local_is_own = fs::equivalent(own, "/usr/local", missing);
}

struct Program {
  Strings command;
  Strings variables;  // each as NAME=VALUE
};

bool uses_ccache(const Settings& settings, const Call& call) {
  return call.is_cacheable && !settings.ccache.empty() && variable("CCACHE_DIR");
}

// It is the same for the same compile in any job. It is empty for a call that ccache does not keep,
// and for one that is made outside a job.
std::string key_of(const Settings& settings, const Call& call, const Surroundings& surroundings) {
  const fs::path& work_folder = surroundings.work_folder;
  if (!uses_ccache(settings, call) || work_folder.empty()) return "";
  Sha256 key;
  key.field(flags_digest(call, settings, work_folder));
  key.field(surroundings.current_folder.lexically_relative(work_folder).string());
  return key.finish().hex();
}

Program program_for(const Settings& settings, const Call& call, const fs::path& work_folder) {
  Program program{.command = {settings.compiler}};
  extend(program.command, call.before);
  extend(program.command, caller_arguments(settings, call));
  extend(program.command, call.after);
  Variables variables = current_variables();
  if (uses_ccache(settings, call)) {
    program.command.insert(program.command.begin(), settings.ccache);
    variables = ccache_variables(settings, call, work_folder, variables);
  }
  for (const auto& [name, value] : variables) program.variables.push_back(name + "=" + value);
  return program;
}

// This form also runs a script that has no #! line, as a shell would.
[[noreturn]] void become(Program& program) {
  execvpe(program.command[0].c_str(), pointers_to(program.command).data(),
          pointers_to(program.variables).data());
  fail_with_errno("run", program.command[0]);
}

// Gives the status of waitpid. The child keeps all descriptors, such as those of make's job server.
int run_to_end(Program& program, int diagnostics) {
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
  const pid_t child = fork();
  if (child < 0) fail_with_errno("run", program.command[0]);
  if (child == 0) {
    // A build system that stops a compile signals only the process that it started.
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (diagnostics >= 0) dup2(diagnostics, STDERR_FILENO);
    become(program);
  }
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) fail_with_errno("wait for", program.command[0]);
  }
  return status;
}

std::string read_from_start(int descriptor) {
  std::string text;
  std::array<char, 1 << 16> buffer{};
  while (true) {
    const ssize_t count =
        pread(descriptor, buffer.data(), buffer.size(), static_cast<off_t>(text.size()));
    if (count <= 0) return text;
    text.append(buffer.data(), static_cast<std::size_t>(count));
  }
}

[[noreturn]] void end_like(int status) {
  if (WIFSIGNALED(status)) {
    static_cast<void>(std::signal(WTERMSIG(status), SIG_DFL));
    static_cast<void>(std::raise(WTERMSIG(status)));
  }
  _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

void note_failure(const Call& call, const Surroundings& surroundings, std::string_view said) {
  if (surroundings.work_folder.empty()) return;
  append_to(failed_calls_file(surroundings.work_folder),
            compact_json(failure_of(call, surroundings.current_folder, said)) + "\n");
}

// A call that the wrapper itself refuses is a failed call too.
Call plan_or_note_refusal(Settings settings, const Strings& words,
                          const Surroundings& surroundings) {
  try {
    return plan_call(settings, words, surroundings);
  } catch (const Error& error) {
    settings.hermetic = false;
    note_failure(plan_call(settings, words, surroundings), surroundings, describe(error));
    throw;
  }
}

std::string note_on_native_flags(const Call& call) {
  if (call.code.native_flags.empty()) return "";
  return fmt::format(
      "note: felloe left {} out, since the wheel is for other machines too; where the code "
      "needs newer instructions, set build.cpu-level\n",
      call.code.native_flags[0]);
}

[[noreturn]] void check_and_record(const Settings& settings, const Call& call,
                                   const Surroundings& surroundings) {
  CapturedOutput ran = run_check(settings, call, surroundings);
  if (!ran.exit.ok()) {
    ran.err += note_on_native_flags(call);
    note_failure(call, surroundings, ran.err);
  }
  print(ran.out);
  say(ran.err);
  _exit(ran.exit.signal != 0 ? 128 + ran.exit.signal : ran.exit.code);
}

// The diagnostics pass through a file. A pipe would stay open while any daemon lives that the
// compiler started. A terminal gets them directly, with their colours.
[[noreturn]] void run_and_record(Program& program, const Settings& settings, const Call& call,
                                 const Surroundings& surroundings) {
  const fs::path& work_folder = surroundings.work_folder;
  const int file = isatty(STDERR_FILENO) != 0 ? -1 : open_nameless_file(work_folder / "tmp");
  const std::int64_t began = time_now();
  const int status = run_to_end(program, file);
  std::string said = file < 0 ? "" : read_from_start(file);
  if (status == 0) {
    for (const MadeFile& made : files_made_by(call, settings, surroundings, began))
      append_to(made_files_file(work_folder), compact_json(made) + "\n");
  } else {
    said += note_on_native_flags(call);
    note_failure(call, surroundings, said);
  }
  static_cast<void>(std::fwrite(said.data(), 1, said.size(), stderr));
  end_like(status);
}

}  // namespace

bool can_wrap_compilers() {
  return true;
}

void run(Strings words) {
  const Settings settings = take_settings(words);
  if (settings.driver == Driver::rustc) run_rustc(settings, words);
  const fs::path work_folder = variable("FELLOE_WORK").value_or("");
  Surroundings surroundings{fs::current_path(), work_folder, read_if_possible, follow_links};
  find_own_usr_local(surroundings);
  const Call call = plan_or_note_refusal(settings, words, surroundings);
  if (!work_folder.empty() && !call.used.empty())
    append_to(used_paths_file(work_folder), used_paths_text(call.used));
  if (uses_check_cache(settings, call, surroundings))
    check_and_record(settings, call, surroundings);

  // A check of the configuration is short, and the job waits for it. A call that only preprocesses
  // may feed a pipe whose reader has the last core.
  const std::string key = key_of(settings, call, surroundings);
  const Turn turn = call.product == Product::nothing || call.is_check ? Turn() : wait_for_turn(key);
  Program program = program_for(settings, call, work_folder);
  const bool is_question = call.product == Product::nothing && call.sources.empty();
  if (is_question || work_folder.empty()) become(program);
  run_and_record(program, settings, call, surroundings);
}

}  // namespace felloe::wrapper
