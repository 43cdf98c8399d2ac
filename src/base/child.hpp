// Programs that run in the background, and ending all that a program started.
#pragma once

#include <optional>

#include "base/process.hpp"

namespace felloe {

// Runs away from the terminal's signals, with both of its streams appended to `log`.
class Child {
 public:
  Child(const Command& command, const fs::path& log);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();  // ends what still runs

  std::optional<Exit> poll();
  void ask_to_stop() const;
  void kill() const;

 private:
  int process_;
  std::optional<Exit> exit_;
};

// While one exists, this process is interrupted when its parent dies, and adopts the orphans of
// its children, daemons included. All of its descendants end with the object.
class ProcessTree {
 public:
  // Pass false when running a container engine, whose helper processes must outlive its commands.
  explicit ProcessTree(bool adopt = true);
  ProcessTree(const ProcessTree&) = delete;
  ProcessTree& operator=(const ProcessTree&) = delete;
  ~ProcessTree();
};

void end_descendants();

// Ends this process as soon as nobody holds the lock on `file`.
void end_with_lock_holder(const fs::path& file);

// For cleaning up. Runs silently, even after an interrupt, and ignores any failure.
void run_to_the_end(const Command& command) noexcept;

bool terminal_input();

// "UID:GID"
std::string user_and_group();

// Gives the terminal to a program until it ends; meanwhile the program handles Ctrl-C itself.
Exit run_interactively(const Command& command);

}  // namespace felloe
