#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstddef>
#include <future>
#include <thread>

#include "base/error.hpp"
#include "base/lookup_watch.hpp"
#include "base/os/descriptor_posix.hpp"

namespace felloe {
namespace {

// The headers of the oldest systems that felloe is built on lack seccomp's notifications.
namespace notification {
struct Call {
  std::uint64_t id;
  std::uint32_t thread, flags;
  seccomp_data data;
};
struct Answer {
  std::uint64_t id;
  std::int64_t value;
  std::int32_t error;
  std::uint32_t flags;
};
constexpr std::uint32_t action = 0x7fc00000;
constexpr unsigned new_listener = 1U << 3U;
// It has no effect here, but kernels that are too old to let a call go on refuse it.
constexpr unsigned since_linux_5_7 = 1U << 4U;
constexpr std::uint32_t go_on = 1;
constexpr auto receive = _IOWR('!', 0, Call);
constexpr auto send = _IOWR('!', 1, Answer);
constexpr auto set_flags = _IOW('!', 4, std::uint64_t);
constexpr std::uint64_t switch_on_one_core = 1;
}  // namespace notification

struct PathCall {
  std::uint32_t number;
  bool starts_at_descriptor;  // the path is then its second argument
  bool opens;                 // the flags then follow the path
};

const std::vector<PathCall>& path_calls() {
  constexpr std::uint32_t openat2 = 437, faccessat2 = 439;
  static const std::vector<PathCall> calls{
      {SYS_openat, true, true},      {openat2, true, false},       {SYS_newfstatat, true, false},
      {SYS_statx, true, false},      {SYS_faccessat, true, false}, {faccessat2, true, false},
      {SYS_readlinkat, true, false},
#ifdef SYS_open
      {SYS_open, false, true},       {SYS_stat, false, false},     {SYS_lstat, false, false},
      {SYS_access, false, false},    {SYS_readlink, false, false},
#endif
  };
  return calls;
}

// The filter holds for the calling thread, and for the programs that it starts.
Descriptor listen_to_this_thread() {
  std::vector<sock_filter> filter{{BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, nr)}};
  for (const PathCall& call : path_calls()) {
    filter.push_back({BPF_JMP | BPF_JEQ | BPF_K, 0, 1, call.number});
    filter.push_back({BPF_RET | BPF_K, 0, 0, notification::action});
  }
  filter.push_back({BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW});
  const sock_fprog program{static_cast<unsigned short>(filter.size()), filter.data()};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) return Descriptor();
  const unsigned flags = notification::new_listener | notification::since_linux_5_7;
  return Descriptor(
      static_cast<int>(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program)));
}

std::optional<std::string> text_in(pid_t thread, std::uint64_t address) {
  std::array<char, PATH_MAX> buffer;
  const iovec here{buffer.data(), buffer.size()};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the address is one of the other process.
  const iovec there{reinterpret_cast<void*>(address), buffer.size()};
  const ssize_t count = process_vm_readv(thread, &here, 1, &there, 1, 0);
  const std::string_view bytes(buffer.data(), std::max<ssize_t>(count, 0));
  const std::size_t end = bytes.find('\0');
  if (end == std::string_view::npos) return std::nullopt;
  return std::string(bytes.substr(0, end));
}

// Whether the path could be learnt.
bool report(const notification::Call& call, const SeeLookup& see) {
  const auto kind = std::ranges::find(path_calls(), call.data.nr, &PathCall::number);
  const int place = kind->starts_at_descriptor ? 1 : 0;
  auto path = text_in(static_cast<pid_t>(call.thread), call.data.args[place]);
  if (!path) return false;
  if (path->empty()) return true;  // it asks about a file that is open already
  if (!path->starts_with('/')) {
    const int start = kind->starts_at_descriptor ? static_cast<int>(call.data.args[0]) : AT_FDCWD;
    std::error_code gone;
    const fs::path folder =
        fs::read_symlink(start == AT_FDCWD ? fmt::format("/proc/{}/cwd", call.thread)
                                           : fmt::format("/proc/{}/fd/{}", call.thread, start),
                         gone);
    if (gone) return false;
    path->insert(0, folder.string() + "/");
  }
  const bool writes = kind->opens && (call.data.args[place + 1] & (O_TRUNC | O_EXCL)) != 0;
  see(*path, writes ? Lookup::writing : Lookup::reading);
  return true;
}

// Lets each call go on, until `ended` can be read. Says whether all of them were reported.
bool serve(const Descriptor& listener, const Descriptor& ended, const SeeLookup& see) {
  ioctl(listener.get(), notification::set_flags, notification::switch_on_one_core);
  bool saw_all = true;
  while (true) {
    std::array<pollfd, 2> waits{{{listener.get(), POLLIN, 0}, {ended.get(), POLLIN, 0}}};
    if (poll(waits.data(), waits.size(), -1) < 0 && errno != EINTR)
      fail_with_errno("watch", "a program");
    if (waits[1].revents != 0) return saw_all;
    notification::Call call{};
    // A call that a signal has cut short is no longer there to be received.
    if ((waits[0].revents & POLLIN) == 0 ||
        ioctl(listener.get(), notification::receive, &call) != 0)
      continue;
    saw_all = report(call, see) && saw_all;
    notification::Answer answer{call.id, 0, 0, notification::go_on};
    ioctl(listener.get(), notification::send, &answer);
  }
}

}  // namespace

WatchedRun run_watching_lookups(const Command& command, const SeeLookup& see) {
  const Descriptor ended(eventfd(0, EFD_CLOEXEC));
  if (!ended) fail_with_errno("watch", command.arguments.at(0));
  std::promise<Descriptor> listening;
  std::future<Descriptor> listened = listening.get_future();
  std::packaged_task<CapturedOutput()> run([&] { return run_captured(command); });
  std::future<CapturedOutput> output = run.get_future();
  // A thread of its own starts the program, since this one must not wait for its own answers.
  const std::jthread starter([&] {
    listening.set_value(listen_to_this_thread());
    run();
    eventfd_write(ended.get(), 1);
  });
  const Descriptor listener = listened.get();
  const bool saw_all = listener && serve(listener, ended, see);
  return {output.get(), saw_all};
}

}  // namespace felloe
