#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <csignal>
#include <thread>

#include "base/child.hpp"
#include "base/error.hpp"
#include "base/file.hpp"
#include "base/os/descriptor_posix.hpp"
#include "base/os/spawn_posix.hpp"

namespace felloe {
namespace {

int start(const Command& command, const fs::path& log) {
  fs::create_directories(log.parent_path());
  const Descriptor file(open(log.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644));
  if (!file) fail_with_errno("write", log);
  return spawn(command, {.out = file.get(), .err = file.get(), .own_group = true});
}

std::vector<pid_t> children() {
  std::vector<pid_t> found;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc", ignored)) {
    const auto process = parse_number(entry.path().filename().string());
    if (!process) continue;
    try {
      if (parent_of(static_cast<pid_t>(*process)) == getpid())
        found.push_back(static_cast<pid_t>(*process));
    } catch (const Error&) {
      // It has ended since the folder was listed.
    }
  }
  return found;
}

}  // namespace

Child::Child(const Command& command, const fs::path& log) : process_(start(command, log)) {}

Child::~Child() {
  if (exit_) return;
  ask_to_stop();
  for (int tries = 0; tries < 500 && waitpid(process_, nullptr, WNOHANG) == 0; ++tries) {
    ::poll(nullptr, 0, 10);
  }
  kill();
}

std::optional<Exit> Child::poll() {
  if (exit_) return exit_;
  exit_ = reap(process_, false);
  if (exit_ && exit_->signal != 0) kill();  // it had no chance to end its own children
  return exit_;
}

void Child::ask_to_stop() const {
  ::kill(-process_, SIGTERM);
}

void Child::kill() const {
  ::kill(-process_, SIGKILL);
}

ProcessTree::ProcessTree(bool adopt) {
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  umask(022);  // the modes of built files end up in wheels
  if (adopt) prctl(PR_SET_CHILD_SUBREAPER, 1);
}

ProcessTree::~ProcessTree() {
  end_descendants();
}

void end_descendants() {
  // This process adopts the children of each one that it ends, so repeat until none is left.
  for (int round = 0; round < 1000 && waitpid(-1, nullptr, WNOHANG) >= 0; ++round) {
    for (const pid_t child : children()) {
      if (kill(child, SIGKILL) == 0) waitpid(child, nullptr, 0);
    }
  }
}

void end_with_lock_holder(const fs::path& file) {
  std::thread([file] {
    while (!FileLock::try_acquire(file)) ::poll(nullptr, 0, 200);
    _exit(1);
  }).detach();
}

void run_to_the_end(const Command& command) noexcept {
  try {
    const Descriptor nowhere(open("/dev/null", O_WRONLY | O_CLOEXEC));
    reap(spawn(command, {.out = nowhere.get(), .err = nowhere.get(), .own_group = true}), true);
  } catch (const std::exception&) {
    // This runs while cleaning up, so a failure is ignored.
  }
}

bool terminal_input() {
  return isatty(STDIN_FILENO) != 0;
}

std::string user_and_group() {
  return fmt::format("{}:{}", getuid(), getgid());
}

Exit run_interactively(const Command& command) {
  const Descriptor input(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3));
  return *reap(spawn(command, {.in = input.get()}), true);
}

}  // namespace felloe
