#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "base/confinement.hpp"
#include "base/error.hpp"
#include "base/file.hpp"
#include "base/os/descriptor_posix.hpp"
#include "base/os/spawn_posix.hpp"

namespace felloe {
namespace {

// The headers of the oldest systems that felloe is built on lack Landlock.
namespace landlock {
constexpr long create_ruleset = 444, add_rule = 445, restrict_self = 446;
constexpr unsigned ask_version = 1, path_beneath = 1;
constexpr std::uint64_t write_file = 1U << 1U;
constexpr std::uint64_t make_and_remove = 0x1FF0;
constexpr std::uint64_t move = 1U << 13U;      // since version 2
constexpr std::uint64_t truncate = 1U << 14U;  // since version 3

struct [[gnu::packed]] PathRule {
  std::uint64_t allowed;
  std::int32_t folder;
};

long version() {
  return syscall(create_ruleset, nullptr, 0, ask_version);
}
}  // namespace landlock

Descriptor open_path(const fs::path& path) {
  return Descriptor(open(path.c_str(), O_PATH | O_CLOEXEC));
}

void confine_by_landlock(const Confines& confines) {
  const long version = landlock::version();
  const std::uint64_t on_files = landlock::write_file | (version >= 3 ? landlock::truncate : 0);
  const std::uint64_t all =
      on_files | landlock::make_and_remove | (version >= 2 ? landlock::move : 0);
  const Descriptor rules(static_cast<int>(syscall(landlock::create_ruleset, &all, sizeof all, 0)));
  if (!rules) fail_with_errno("use", "Landlock");

  const auto allow = [&](const fs::path& path, std::uint64_t access) {
    const Descriptor folder = open_path(path);
    const landlock::PathRule rule{access, folder.get()};
    if (folder && syscall(landlock::add_rule, rules.get(), landlock::path_beneath, &rule, 0) != 0)
      fail_with_errno("allow writing to", path);
  };
  for (const fs::path& folder : confines.writable) allow(folder, all);
  allow("/dev", on_files);
  allow("/dev/shm", all);  // Python's multiprocessing keeps its locks there
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      syscall(landlock::restrict_self, rules.get(), 0) != 0)
    fail_with_errno("use", "Landlock");
}

// A mount namespace in which the user stays who they are.
class Namespace {
 public:
  // It allocates nothing, so the child of a process with threads may call it.
  bool enter() const {
    const bool entered =
        unshare(CLONE_NEWNS) == 0 ||
        (unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 && put("/proc/self/setgroups", "deny") &&
         put("/proc/self/uid_map", user_) && put("/proc/self/gid_map", group_));
    return entered && mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0;
  }

 private:
  static bool put(const char* file, std::string_view text) {
    const Descriptor opened(open(file, O_WRONLY | O_CLOEXEC));
    return opened && write(opened.get(), text.data(), text.size()) > 0;
  }

  std::string user_ = fmt::format("{0} {0} 1", geteuid());
  std::string group_ = fmt::format("{0} {0} 1", getegid());
};

bool can_enter_namespace() {
  const Namespace trial;
  const pid_t child = fork();
  if (child == 0) _exit(trial.enter() ? 0 : 1);
  if (child < 0) fail_with_errno("start", "a process");
  return reap(child, true).value_or(Exit{.code = 1}).ok();
}

// No program gives its own files this mode, so it marks the mount points.
constexpr mode_t mount_point_mode = S_ISVTX | S_IRUSR | S_IXUSR;

// A folder of the machine, which can still be reached once another is mounted over its path.
struct HeldFolder {
  fs::path path;
  Descriptor descriptor = open_path(path);

  fs::path source() const { return fmt::format("/proc/self/fd/{}", descriptor.get()); }
};

bool try_bind(const fs::path& source, const fs::path& target) {
  return mount(source.c_str(), target.c_str(), nullptr, MS_BIND | MS_REC, nullptr) == 0;
}

void bind_folder(const HeldFolder& folder, const fs::path& target) {
  if (!try_bind(folder.source(), target)) fail_with_errno("mount", target);
}

void make_mount_point(const fs::path& path, bool is_folder) {
  if (fs::exists(fs::symlink_status(path))) return;
  fs::create_directories(is_folder ? path : path.parent_path());
  if (!is_folder) write_file(path, "");
  if (chmod(path.c_str(), mount_point_mode) != 0) fail_with_errno("mark", path);
}

void show_entries(const HeldFolder& machines) {
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator(machines.source(), unreadable)) {
    const fs::path path = machines.path / entry.path().filename();
    const fs::file_status status = entry.status(unreadable);
    const bool is_own = fs::exists(fs::symlink_status(path)) && !is_mount_point(path);
    if (is_own || !fs::exists(status)) continue;
    make_mount_point(path, fs::is_directory(status));
    try_bind(entry.path(), path);  // it may have been removed meanwhile
  }
}

// The flags of each mount, by its path. A user namespace may not drop any of them.
std::map<fs::path, unsigned long> list_mounts() {
  const std::map<std::string, unsigned long> flags{
      {"nosuid", MS_NOSUID}, {"nodev", MS_NODEV}, {"noexec", MS_NOEXEC}};
  std::map<fs::path, unsigned long> mounts;
  for (const std::string& line : split_lines(read_file("/proc/self/mountinfo"))) {
    const Strings fields = split(line, " ");
    std::string path = replace_all(replace_all(fields.at(4), "\\040", " "), "\\011", "\t");
    path = replace_all(replace_all(path, "\\012", "\n"), "\\134", "\\");
    // Of several mounts on one path, the last is on top.
    unsigned long& kept = mounts[path] = 0;
    for (const std::string& option : split(fields.at(5), ",")) {
      if (flags.contains(option)) kept |= flags.at(option);
    }
  }
  return mounts;
}

std::vector<HeldFolder> hold_existing(const std::vector<fs::path>& paths) {
  std::vector<HeldFolder> held;
  for (const fs::path& path : paths) {
    std::error_code missing;
    const fs::path real = fs::canonical(path, missing);
    if (!missing) held.push_back({real});
  }
  return held;
}

void confine_by_mounts(const Confines& confines) {
  const fs::path current = fs::current_path();
  if (!Namespace().enter()) fail_with_errno("enter", "a mount namespace");
  const std::vector<HeldFolder> writable = hold_existing(confines.writable);
  const std::vector<HeldFolder> readable = hold_existing(confines.readable);
  std::vector<std::pair<HeldFolder, HeldFolder>> replaced;
  for (const fs::path& folder : confines.replaced) {
    if (!fs::is_directory(folder)) continue;
    const fs::path own = confines.own_root / folder.relative_path();
    fs::create_directories(own);
    replaced.emplace_back(HeldFolder{fs::canonical(folder)}, HeldFolder{own});
  }

  for (const auto& [machines, own] : replaced) {
    bind_folder(own, machines.path);
    show_entries(machines);
  }
  for (const HeldFolder& folder : readable) {
    if (fs::exists(folder.path) && !is_mount_point(folder.path)) continue;
    make_mount_point(folder.path, fs::is_directory(folder.source()));
    bind_folder(folder, folder.path);
  }
  for (const HeldFolder& folder : writable) {
    make_mount_point(folder.path, true);
    bind_folder(folder, folder.path);
  }
  bind_folder({"/proc/sys"}, "/proc/sys");

  for (const auto& mounted : list_mounts()) {
    const fs::path& path = mounted.first;
    const bool stays_writable =
        path == "/proc" ||
        std::ranges::any_of(replaced, [&](const auto& pair) { return pair.first.path == path; }) ||
        std::ranges::any_of(writable, [&](const auto& each) { return is_inside(path, each.path); });
    if (stays_writable) continue;
    const unsigned long flags = MS_REMOUNT | MS_BIND | MS_RDONLY | mounted.second;
    if (mount(nullptr, path.c_str(), nullptr, flags, nullptr) == 0) continue;
    // These mean that the mount is covered or out of reach, for the program too.
    if (errno != ENOENT && errno != EINVAL && errno != EACCES && errno != ESTALE &&
        errno != ENOTCONN)
      fail_with_errno("protect", path);
  }
  // Otherwise root could undo the mounts.
  if (prctl(PR_CAPBSET_DROP, CAP_SYS_ADMIN, 0, 0, 0) != 0)
    fail_with_errno("give up", "the right to mount");
  // The current folder still lies on the mount that has become read-only.
  fs::current_path(current);
}

}  // namespace

Confinement available_confinement() {
  static const Confinement best = [] {
    if (can_enter_namespace()) return Confinement::mounts;
    return landlock::version() > 0 ? Confinement::landlock : Confinement::none;
  }();
  return best;
}

bool is_mount_point(const fs::path& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 && (status.st_mode & ALLPERMS) == mount_point_mode;
}

void confine_process(const Confines& confines) {
  switch (confines.kind) {
    case Confinement::mounts:
      return confine_by_mounts(confines);
    case Confinement::landlock:
      return confine_by_landlock(confines);
    case Confinement::none:
      break;
  }
  fail("this kernel has no way to confine a command");
}

void become(Strings arguments) {
  execvp(arguments.at(0).c_str(), pointers_to(arguments).data());
  fail_with_errno("run", arguments[0]);
}

int own_process_id() {
  return getpid();
}

bool kill_callers_below(int ancestor) {
  std::vector<pid_t> callers;
  for (pid_t process = getppid(); process != ancestor; process = parent_of(process)) {
    if (process <= 1) return false;
    callers.push_back(process);
  }
  // The outermost goes first, so that none sees its child fail and tries something else.
  std::ranges::reverse(callers);
  for (const pid_t process : callers) kill(process, SIGKILL);
  return true;
}

}  // namespace felloe
