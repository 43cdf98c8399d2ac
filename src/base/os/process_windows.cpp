// A job object holds a process and all that it starts, so that they can be ended together.
#include <array>
#include <map>
#include <mutex>
#include <thread>

#include "base/child.hpp"
#include "base/error.hpp"
#include "base/file.hpp"
#include "base/interrupt.hpp"
#include "base/os/api_windows.hpp"

namespace felloe {
namespace {

struct Stream {
  explicit Stream(const OutputSink& target) : sink(target) {
    if (!sink) return;
    std::array<HANDLE, 2> ends{};
    if (CreatePipe(&ends[0], &ends[1], nullptr, 1 << 16) == 0)
      fail_with_last_error("make", "a pipe");
    read_end = Handle(ends[0]);
    write_end = Handle(ends[1]);
  }

  // Whether there was anything to read.
  bool pump() const {
    std::array<char, 1 << 16> buffer;
    DWORD count = 0;
    if (!read_end || PeekNamedPipe(read_end.get(), nullptr, 0, nullptr, &count, nullptr) == 0 ||
        count == 0 ||
        ReadFile(read_end.get(), buffer.data(), buffer.size(), &count, nullptr) == 0) {
      return false;
    }
    sink({buffer.data(), count});
    return true;
  }

  const OutputSink& sink;
  Handle read_end;
  Handle write_end;
};

struct Jobs {
  std::mutex mutex;
  std::map<int, Handle> of_children;  // by process handle
  std::vector<Handle> of_programs;    // that have ended, but may have left others running
};

Jobs& jobs() {
  static Jobs all;
  return all;
}

bool has_processes(HANDLE job) {
  JOBOBJECT_BASIC_ACCOUNTING_INFORMATION state{};
  return QueryInformationJobObject(job, JobObjectBasicAccountingInformation, &state, sizeof state,
                                   nullptr) != 0 &&
         state.ActiveProcesses != 0;
}

// Ending takes a moment, in which their files cannot be removed.
void end_job(HANDLE job) {
  TerminateJobObject(job, 1);
  for (int tries = 0; tries < 500 && has_processes(job); ++tries) Sleep(10);
}

}  // namespace

Exit run_process(const Command& command, const OutputSink& out, const OutputSink& err) {
  check_interrupt();
  Stream output(out);
  Stream errors(err);
  Handle job = make_job();
  const HANDLE out_end = output.write_end.get();
  const Handle process =
      spawn(command, {.out = out_end, .err = err ? errors.write_end.get() : out_end}, job.get());
  output.write_end = Handle();
  errors.write_end = Handle();

  // Wait for the program to end, not for its pipes to close: a server that it started may keep them
  // open.
  std::optional<Exit> exit;
  try {
    for (DWORD pause = 1; !exit; pause = std::min<DWORD>(pause + 1, 25)) {
      if (const bool read = output.pump(); errors.pump() || read) pause = 0;
      check_interrupt();
      exit = reap(process.get(), pause);
    }
  } catch (...) {
    end_job(job.get());
    throw;
  }
  for (int reads = 0; reads < 64 && (output.pump() || errors.pump()); ++reads) {
  }
  if (has_processes(job.get())) {
    const std::lock_guard lock(jobs().mutex);
    jobs().of_programs.push_back(std::move(job));
  }
  check_interrupt();
  return *exit;
}

Child::Child(const Command& command, const fs::path& log) {
  fs::create_directories(log.parent_path());
  const Handle file = open_file(log, FILE_APPEND_DATA | SYNCHRONIZE, OPEN_ALWAYS);
  if (!file) fail_with_last_error("write", log);
  Handle job = make_job();
  process_ =
      spawn(command, {.out = file.get(), .err = file.get()}, job.get(), CREATE_NEW_PROCESS_GROUP)
          .release();
  const std::lock_guard lock(jobs().mutex);
  jobs().of_children[process_] = std::move(job);
}

Child::~Child() {
  const Handle process(Handle::of(process_));
  if (!exit_) ask_to_stop();
  reap(process.get(), 5000);
  kill();
  const std::lock_guard lock(jobs().mutex);
  jobs().of_children.erase(process_);
}

std::optional<Exit> Child::poll() {
  if (!exit_) exit_ = reap(Handle::of(process_), 0);
  return exit_;
}

void Child::ask_to_stop() const {
  const std::wstring name = stop_event_name(GetProcessId(Handle::of(process_)));
  const Handle event(OpenEventW(EVENT_MODIFY_STATE, FALSE, name.c_str()));
  if (!event || SetEvent(event.get()) == 0) kill();
}

void Child::kill() const {
  const std::lock_guard lock(jobs().mutex);
  end_job(jobs().of_children.at(process_).get());
}

// A parent's death closes its job objects, which ends this process.
ProcessTree::ProcessTree(bool /*adopt*/) {}

ProcessTree::~ProcessTree() {
  end_descendants();
}

void end_descendants() {
  const std::lock_guard lock(jobs().mutex);
  for (const Handle& job : jobs().of_programs) end_job(job.get());
  jobs().of_programs.clear();
}

void end_with_lock_holder(const fs::path& file) {
  std::thread([file] {
    while (!FileLock::try_acquire(file)) Sleep(200);
    ExitProcess(1);
  }).detach();
}

void run_to_the_end(const Command& command) noexcept {
  try {
    const Handle nowhere = open_file("NUL", GENERIC_WRITE, OPEN_EXISTING);
    const Streams silent{.out = nowhere.get(), .err = nowhere.get()};
    reap(spawn(command, silent, nullptr, CREATE_NEW_PROCESS_GROUP).get(), INFINITE);
  } catch (const std::exception&) {
    // This runs while cleaning up, so a failure is ignored.
  }
}

bool terminal_input() {
  DWORD mode = 0;
  return GetConsoleMode(GetStdHandle(STD_INPUT_HANDLE), &mode) != 0;
}

std::string user_and_group() {
  fail("felloe runs no containers on Windows");
}

Exit run_interactively(const Command& command) {
  return *reap(spawn(command, {.in = GetStdHandle(STD_INPUT_HANDLE)}).get(), INFINITE);
}

}  // namespace felloe
