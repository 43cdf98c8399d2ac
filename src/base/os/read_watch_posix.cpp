#include <poll.h>
#include <sys/inotify.h>

#include <array>
#include <atomic>
#include <cstring>
#include <map>
#include <thread>

#include "base/os/descriptor_posix.hpp"
#include "base/read_watch.hpp"

namespace felloe {
namespace {

// A mapped file gives no IN_ACCESS, and one that is also open for writing no IN_CLOSE_NOWRITE.
constexpr std::uint32_t reading = IN_ACCESS | IN_CLOSE_NOWRITE;

std::vector<fs::path> with_all_folders(const std::vector<fs::path>& roots) {
  std::vector<fs::path> found = roots;
  for (std::size_t next = 0; next < found.size(); ++next) {
    std::error_code no_folder;
    for (const fs::directory_entry& entry : fs::directory_iterator(found[next], no_folder)) {
      if (!entry.is_symlink() && entry.is_directory()) found.push_back(entry.path());
    }
  }
  return found;
}

}  // namespace

struct ReadWatch::State {
  Descriptor events{inotify_init1(IN_NONBLOCK | IN_CLOEXEC)};
  std::multimap<int, fs::path> watched;
  std::set<fs::path> read_paths;
  bool is_complete = true;
  std::atomic<bool> stops = false;
  std::thread reader;

  void note(const inotify_event& event, const char* name) {
    if ((event.mask & IN_Q_OVERFLOW) != 0) is_complete = false;
    if ((event.mask & reading) == 0) return;
    const auto [first, last] = watched.equal_range(event.wd);
    for (auto item = first; item != last; ++item)
      read_paths.insert(event.len == 0 ? item->second : item->second / name);
  }

  void take_events() {
    std::array<char, 65536> buffer{};
    ssize_t size = 0;
    while ((size = read(events.get(), buffer.data(), buffer.size())) > 0) {
      for (std::size_t at = 0; at < static_cast<std::size_t>(size);) {
        inotify_event event{};
        std::memcpy(&event, buffer.data() + at, sizeof event);
        note(event, buffer.data() + at + sizeof event);
        at += sizeof event + event.len;
      }
    }
  }

  void stop() {
    stops = true;
    if (reader.joinable()) reader.join();
  }
};

ReadWatch::ReadWatch(const std::vector<fs::path>& roots) : state_(std::make_unique<State>()) {
  // All folders are listed before the first is watched, or that would count as reading them.
  for (const fs::path& path : with_all_folders(roots)) {
    const int watch = inotify_add_watch(state_->events.get(), path.c_str(), reading);
    if (watch < 0) {
      state_->is_complete = false;
      return;
    }
    state_->watched.emplace(watch, path);
  }
  // The kernel's queue is short, so it is emptied while the watch lasts.
  state_->reader = std::thread([state = state_.get()] {
    while (!state->stops) {
      pollfd waiting{state->events.get(), POLLIN, 0};
      poll(&waiting, 1, 50);
      state->take_events();
    }
  });
}

ReadWatch::~ReadWatch() {
  state_->stop();
}

std::optional<std::set<fs::path>> ReadWatch::finish() {
  state_->stop();
  state_->take_events();
  if (!state_->is_complete) return std::nullopt;
  return state_->read_paths;
}

}  // namespace felloe
