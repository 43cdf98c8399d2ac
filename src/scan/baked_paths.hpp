// Finds paths of the build machine in a member: those into felloe's cache and work folders, which
// have a recognisable shape wherever they lie, and conda's placeholders for a prefix.
//
// A binary also holds the names of its source files and the flags that it was compiled with. Those
// are only ever printed, so they are passed over.
#pragma once

#include "base/paged.hpp"
#include "scan/rules.hpp"

namespace felloe::scan {

class BakedPathSearch {
 public:
  BakedPathSearch() = default;
  // Some members are passed over by their names.
  explicit BakedPathSearch(const std::string& member);

  // The member's next piece. A NUL in the first one shows that it is no text.
  void feed(ByteView piece);
  // In place of feed(): a whole part of the data of `binary`.
  void search_data(const PagedView& binary, ByteView data);
  void finish(FindingCollector& collector);

 private:
  void search(std::string_view text, std::size_t from, std::size_t to);

  bool is_wanted_ = true;
  std::optional<bool> is_binary_;
  std::string window_;  // what is yet to be searched, with some bytes before it
  std::size_t next_ = 0;
  std::map<std::string, std::string> messages_;  // by the part of the path that no machine changes
};

}  // namespace felloe::scan
