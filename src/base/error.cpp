#include "base/error.hpp"

#include <cerrno>
#include <system_error>

namespace felloe {

Error Error::within(std::string_view object) const {
  return Error(fmt::format("{}: {}", object, what()), hint_, code_);
}

void fail_with_errno(std::string_view action, const fs::path& path) {
  const std::string cause = std::generic_category().message(errno);
  fail("cannot {} {}: {}", action, path, cause);
}

std::string hint_of(const std::exception& error) {
  const auto* own = dynamic_cast<const Error*>(&error);
  return own != nullptr ? own->hint() : "";
}

std::string describe(const std::exception& error) {
  if (const auto* files = dynamic_cast<const fs::filesystem_error*>(&error)) {
    const std::string other = files->path2().empty() ? "" : fmt::format(" and {}", files->path2());
    return fmt::format("error: {}{}: {}\n", files->path1(), other, files->code().message());
  }
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) return "error: out of memory\n";
  std::string text = fmt::format("error: {}\n", error.what());
  const auto* own = dynamic_cast<const Error*>(&error);
  if (own != nullptr && !own->hint().empty()) text += fmt::format("hint: {}\n", own->hint());
  return text;
}

}  // namespace felloe
