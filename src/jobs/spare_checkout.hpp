// Writing a large source takes most of a small build's time, so a job hands its copy on to a later
// one. The copy then holds what a fresh one would: every file that a job wrote, changed or even
// touched is removed first, and all files have one modification time.
#pragma once

#include <unordered_map>

#include "store/tree.hpp"

namespace felloe::jobs {

class SpareCheckout {
 public:
  // `project` names the copies that may serve. `work` is the job's folder.
  SpareCheckout(const std::string& project, fs::path work, fs::path folder);

  // Makes the folder hold `tree`, with working git repositories, and nothing else.
  void check_out(const store::Tree& tree);
  // Moves the folder into the cache, unless that has enough of them.
  void hand_on();

 private:
  struct File {
    store::TreeEntry entry;
    std::string status;  // its signature when it had been written; empty for a link
    bool stays = false;  // a mark for forget_the_others()
  };

  fs::path entry(unsigned number) const;
  void take();
  // Forgets the files that are not marked to stay, and clears the marks.
  void forget_the_others();
  void keep_only_wanted(const store::Tree& tree);
  // Whether anything is left in the folder.
  bool remove_changed(const std::string& folder);
  void keep_only_unchanged();

  std::string name_;
  fs::path work_, folder_;
  std::int64_t time_;
  std::unordered_map<std::string, File> files_;
};

}  // namespace felloe::jobs
