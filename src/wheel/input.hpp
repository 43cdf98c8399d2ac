// Reads a wheel's archive, and checks it against the wheel format.
#pragma once

#include <deque>
#include <string>

#include "wheel/content.hpp"
#include "wheel/name.hpp"

namespace felloe::wheel {

constexpr std::uint64_t largest_metadata = 16'000'000;  // METADATA and WHEEL
constexpr std::uint64_t largest_record = 256'000'000;

class Input {
 public:
  // Checks the structure, METADATA, WHEEL and the names in RECORD.
  explicit Input(const fs::path& path);

  // Reads every member that has not been read yet, on all cores.
  void check_members(ArchivedContent::Keep keep) const;

  const fs::path& path() const { return origin_.path; }
  ByteView bytes() const { return origin_.file.view(); }
  Scratch& scratch() { return origin_.scratch; }
  const WheelName& name() const { return name_; }
  const std::string& dist_info() const { return dist_info_; }
  // Sorted by name, each name once.
  const std::deque<ArchivedContent>& members() const { return members_; }
  // Irregularities that do not prevent reading the wheel.
  const Strings& warnings() const { return warnings_; }
  const ArchivedContent& record() const { return *record_; }
  // RECORD and its signatures, which any edit makes invalid.
  bool is_about_record(std::string_view name) const;

 private:
  void read_members();
  void check_folders();
  void find_dist_info();
  void read_hashes();
  void check_metadata();
  ArchivedContent* find(std::string_view name);
  ArchivedContent& require(std::string_view file, std::uint64_t limit);

  Origin origin_;
  WheelName name_;
  std::string dist_info_;
  Strings warnings_;
  std::deque<ArchivedContent> members_;
  const ArchivedContent* record_ = nullptr;
};

}  // namespace felloe::wheel
