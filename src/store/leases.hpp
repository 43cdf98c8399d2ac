// Cache entries that must be made where they stay, because their files hold their own path.
#pragma once

#include <functional>
#include <set>
#include <vector>

#include "base/file.hpp"

namespace felloe::store {

// Entries in use. Pruning leaves them alone for as long as this object lives.
class Leases {
 public:
  void hold(const fs::path& entry);

  // Holds `entry`, and says whether ensure() has finished it and its files are unharmed.
  bool hold_if_made(const fs::path& entry);

  // Holds `entry`, and calls `make` unless an earlier call finished it and its files are unharmed.
  // `make` finds no folder there. One process at a time makes an entry, and the others wait for it.
  fs::path ensure(const fs::path& entry, const std::function<void(const fs::path&)>& make);

 private:
  std::vector<FileLock> locks_;
  // A job asks for its Python and compiler many times, and each has thousands of files.
  std::set<fs::path> checked_;
};

// A hash of `text` in 16 hex digits, for the name of an entry.
std::string short_key(std::string_view text);

}  // namespace felloe::store
