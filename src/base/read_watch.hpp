// Learns from the kernel which files any process of this machine reads.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "base/format.hpp"

namespace felloe {

class ReadWatch {
 public:
  // Watches these files, and all that lies in these folders now.
  explicit ReadWatch(const std::vector<fs::path>& roots);
  ReadWatch(const ReadWatch&) = delete;
  ReadWatch& operator=(const ReadWatch&) = delete;
  ~ReadWatch();

  // Ends the watch, and gives the files that were read and the folders that were listed. There is
  // no answer where the kernel could not tell of all, as for too many folders.
  std::optional<std::set<fs::path>> finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace felloe
