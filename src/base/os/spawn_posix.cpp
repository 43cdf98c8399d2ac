#include "base/os/spawn_posix.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "base/error.hpp"
#include "base/file.hpp"

namespace felloe {
namespace {

fs::path locate(const std::string& name, const Variables& variables) {
  if (contains(name, "/")) return name;
  const auto path = variables.find("PATH");
  const auto found = find_program(name, path == variables.end() ? "/usr/bin:/bin" : path->second);
  if (!found) fail("cannot run {}: it is not on PATH", name);
  return *found;
}

}  // namespace

std::vector<char*> pointers_to(Strings& strings) {
  std::vector<char*> list;
  for (std::string& string : strings) list.push_back(string.data());
  list.push_back(nullptr);
  return list;
}

pid_t parent_of(pid_t process) {
  // "PID (NAME) STATE PARENT ...", where the name may hold anything.
  const std::string status = read_file(fmt::format("/proc/{}/stat", process));
  const Strings fields = split_words(status.substr(status.rfind(')') + 1));
  return fields.size() > 1 ? static_cast<pid_t>(parse_number(fields[1]).value_or(0)) : 0;
}

pid_t spawn(const Command& command, const SpawnOptions& options) {
  const Variables variables = command.variables ? *command.variables : current_variables();
  const fs::path program = locate(command.arguments.at(0), variables);
  Strings arguments = command.arguments;
  Strings assignments;
  for (const auto& [name, value] : variables)
    assignments.push_back(fmt::format("{}={}", name, value));

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (options.in >= 0) {
    posix_spawn_file_actions_adddup2(&actions, options.in, STDIN_FILENO);
  } else {
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  }
  if (options.out >= 0) posix_spawn_file_actions_adddup2(&actions, options.out, STDOUT_FILENO);
  if (options.err >= 0) posix_spawn_file_actions_adddup2(&actions, options.err, STDERR_FILENO);
  if (!command.folder.empty())
    posix_spawn_file_actions_addchdir_np(&actions, command.folder.c_str());

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_setsigdefault(&attributes, &all);
  // A session of its own, so that a program that asks at the terminal fails and does not hang.
  posix_spawnattr_setflags(&attributes,
                           options.own_group ? POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSID : 0);

  pid_t process = 0;
  const int error = posix_spawn(&process, program.c_str(), &actions, &attributes,
                                pointers_to(arguments).data(), pointers_to(assignments).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  errno = error;
  if (error != 0) fail_with_errno("run", program);
  return process;
}

std::optional<Exit> reap(pid_t process, bool wait) {
  int status = 0;
  pid_t result = 0;
  do {
    result = waitpid(process, &status, wait ? 0 : WNOHANG);
  } while (result < 0 && errno == EINTR);
  if (result < 0) fail_with_errno("wait for", "a child process");
  if (result == 0) return std::nullopt;
  if (WIFSIGNALED(status)) return Exit{.signal = WTERMSIG(status)};
  return Exit{.code = WEXITSTATUS(status)};
}

}  // namespace felloe
