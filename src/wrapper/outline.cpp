#include "wrapper/outline.hpp"

#include <unordered_map>

#include "base/hash.hpp"
#include "base/text.hpp"

namespace felloe::wrapper {
namespace {

// Such as `# 12 "src/a.h" 2`.
bool is_line_marker(std::string_view line) {
  return line.size() > 2 && line.starts_with("# ") && line[2] >= '0' && line[2] <= '9' &&
         line.find('"') != line.rfind('"');
}

class Outline {
 public:
  void add_to_digest(std::string_view text) { rest_.field(text); }

  // The digest gets the line's number in the outline, so that its places still count.
  void keep(const std::string& line) {
    const auto [known, is_new] = numbers_.try_emplace(line, numbers_.size());
    if (is_new) kept_ += line + "\n";
    rest_.field("\n" + std::to_string(known->second));
  }

  std::string finish() { return kept_ + rest_.finish().hex() + "\n"; }

 private:
  std::unordered_map<std::string, std::size_t> numbers_;
  std::string kept_;
  Sha256 rest_;
};

}  // namespace

std::string outline_of(std::string_view preprocessed, std::string_view folder_name) {
  Outline outline;
  while (!preprocessed.empty()) {
    const std::string_view line = preprocessed.substr(0, preprocessed.find('\n'));
    preprocessed.remove_prefix(std::min(line.size() + 1, preprocessed.size()));
    if (is_line_marker(line)) {
      const std::size_t start = line.find('"');
      const std::size_t end = line.rfind('"') + 1;
      outline.add_to_digest(line.substr(0, start));
      outline.keep("# 1 " + std::string(line.substr(start, end - start)));
      outline.add_to_digest(line.substr(end));
    } else if (line.starts_with('#') || contains(line, ".incbin") || contains(line, folder_name)) {
      // A pragma may name a precompiled header, and ccache refuses code that includes a binary.
      outline.keep(std::string(line));
    } else {
      outline.add_to_digest(line);
    }
  }
  return outline.finish();
}

}  // namespace felloe::wrapper
