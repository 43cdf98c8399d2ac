#include <zstd.h>

#include "base/sealed_file.hpp"
#include "wrapper/watched_entry.hpp"

namespace felloe::wrapper {
namespace {

// The fields follow each other, each after its length and a space.
std::string encode(const WatchedEntry& entry) {
  std::string text;
  const auto add = [&](std::string_view field) {
    text += fmt::format("{} {}", field.size(), field);
  };
  add(std::to_string(entry.results.size()));
  for (const std::string& result : entry.results) add(result);
  for (const auto& [path, state] : entry.states) {
    add(path);
    add(state);
  }
  return text;
}

WatchedEntry decode(std::string_view text) {
  const auto take = [&] {
    const auto [length, rest] = split_once(text, " ").value();
    const std::size_t size = parse_number(length).value();
    text = rest.substr(size);
    return std::string(rest.substr(0, size));
  };
  WatchedEntry entry;
  entry.results.resize(parse_number(take()).value());
  for (std::string& result : entry.results) result = take();
  while (!text.empty()) {
    std::string path = take();
    entry.states.emplace_hint(entry.states.end(), std::move(path), take());
  }
  return entry;
}

}  // namespace

// The content is one zstd frame.
void write_entry(const fs::path& file, const WatchedEntry& entry) {
  const std::string text = encode(entry);
  std::string packed(ZSTD_compressBound(text.size()), '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), text.data(), text.size(), 1));
  write_sealed(file, packed);
}

std::optional<WatchedEntry> read_entry(const fs::path& file) {
  const auto packed = read_sealed(file);
  if (!packed) return std::nullopt;
  std::string text(ZSTD_getFrameContentSize(packed->data(), packed->size()), '\0');
  ZSTD_decompress(text.data(), text.size(), packed->data(), packed->size());
  return decode(text);
}

void mark_as_used(const fs::path& file) {
  std::error_code not_owner;
  fs::last_write_time(file, fs::file_time_type::clock::now(), not_owner);
}

}  // namespace felloe::wrapper
