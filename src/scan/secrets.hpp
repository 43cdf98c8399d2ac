// Finds secrets in a stream of any bytes, at the speed of one table look-up a byte.
#pragma once

#include <set>

#include "base/bytes.hpp"
#include "scan/patterns.hpp"
#include "scan/rules.hpp"

namespace felloe::scan {

// Safe for many threads.
class SecretFinder {
 public:
  explicit SecretFinder(const Variables& secrets);

  // Calls `found` for each secret whose literal starts in text[from, to).
  void find(std::string_view text, std::size_t from, std::size_t to,
            const std::function<void(const Match&)>& found) const;
  // With stars in place of each secret.
  std::string redact(std::string text) const;

 private:
  void try_patterns(std::string_view text, std::size_t at, std::uint8_t bucket,
                    const std::function<void(const Match&)>& found) const;

  std::vector<Pattern> patterns_;
  // By a hash of three bytes, the bucket of the patterns that start so; bucket 0 is empty.
  std::vector<std::uint8_t> table_;
  std::vector<std::vector<const Pattern*>> buckets_;
};

// The search through one file.
class SecretSearch {
 public:
  SecretSearch(const SecretFinder& finder, std::string path);
  SecretSearch(const SecretSearch&) = delete;
  SecretSearch& operator=(const SecretSearch&) = delete;

  void feed(ByteView piece);
  std::vector<Finding> finish();

 private:
  void search(std::size_t to);
  void search_wide_text(std::size_t to);
  void report(const Match& match, std::size_t at);

  const SecretFinder& finder_;
  std::string path_;
  std::vector<Finding> findings_;
  FindingCollector collector_;
  std::string start_;   // the first bytes of the file
  std::string window_;  // the bytes yet to be searched, with pattern_reach before them
  std::size_t next_ = 0;
  std::uint64_t dropped_ = 0;  // bytes and lines before the window
  std::uint64_t dropped_lines_ = 0;
  std::set<std::string> seen_;
  std::size_t lesser_findings_ = 0;
};

}  // namespace felloe::scan
