// Each job has a folder and some variables of its own. The wrappers' caches must look past those.
#pragma once

#include "base/system.hpp"

namespace felloe::wrapper {

// Whether the variable may have another value in another job that compiles the same code.
bool differs_between_jobs(const std::string& variable_name);

// Puts a NUL, which no path or variable can hold, where a text has the name of the job's folder.
class FolderMask {
 public:
  explicit FolderMask(const fs::path& work_folder) : name_(work_folder.filename().string()) {}

  std::string hide(std::string_view text) const { return replace_all(text, name_, mark); }
  std::string fill(std::string_view text) const { return replace_all(text, mark, name_); }
  static bool can_mask(std::string_view text) { return !contains(text, mark); }

 private:
  static constexpr std::string_view mark{"\0", 1};
  std::string name_;
};

}  // namespace felloe::wrapper
