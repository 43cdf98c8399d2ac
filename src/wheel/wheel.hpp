// A wheel that is read once and written once: the members of an archive, plus pending edits.
// Nothing is unpacked, and the input never changes. Members go by their names in the archive.
// The const methods may be called from many threads at once.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/edit.hpp"
#include "base/format.hpp"
#include "base/hash.hpp"
#include "base/paged.hpp"
#include "wheel/metadata.hpp"
#include "wheel/name.hpp"

namespace felloe::wheel {

struct Member {
  std::string name;
  std::uint64_t size = 0;             // with pending edits
  std::uint64_t compressed_size = 0;  // in the input; 0 for content that came later
  unsigned mode = 0644;               // permission bits
};

enum class Scheme { purelib, platlib, scripts, headers, data };

// Where an installer puts a member.
struct Location {
  Scheme scheme = Scheme::platlib;
  std::string path;  // below the scheme's folder

  bool in_site_packages() const { return scheme == Scheme::purelib || scheme == Scheme::platlib; }
};

struct WriteOptions {
  // 0 (store) to 9 compresses every member anew. Without it, what is compressed already is copied.
  std::optional<int> level;
  // The time of every member, in seconds since 1970. Without it SOURCE_DATE_EPOCH counts; without
  // that, members keep their times and new ones take that of the WHEEL file.
  std::optional<std::int64_t> timestamp;
};

class Wheel {
 public:
  static constexpr std::size_t head_size = 64;

  // Checks the archive, and every member against its CRC and RECORD, on all cores.
  static Wheel open(const fs::path& path);
  // Checks the archive's structure, and a member only once it is read or the wheel is written.
  static Wheel open_lazily(const fs::path& path);
  Wheel(Wheel&&) noexcept;
  Wheel& operator=(Wheel&&) noexcept;
  ~Wheel();

  const fs::path& path() const;          // of the input
  const WheelName& name() const;         // with pending edits
  const std::string& dist_info() const;  // "demo-1.0.dist-info"
  std::string data_folder() const;       // "demo-1.0.data", whether or not it exists
  Metadata metadata() const;             // METADATA
  Metadata wheel_metadata() const;       // WHEEL

  // The files, sorted by name. RECORD is not among them: write() makes it.
  std::vector<Member> members() const;
  std::optional<Member> find(std::string_view name) const;
  Location location(std::string_view name) const;

  // The first head_size bytes, or fewer of a shorter member. Cheap.
  Bytes head(std::string_view name) const;
  // All bytes, with pending edits. The view lasts as long as the Wheel, through moves and later
  // edits. Large content lies in a mapped scratch file, which is not counted as the process's data.
  ByteView content(std::string_view name) const;
  // The same, for those who read most of a large member, and must release it as they go.
  PagedView paged_content(std::string_view name) const;
  // The hash of content(). It costs nothing for a member that open() checked and nothing edited.
  Digest digest(std::string_view name) const;

  // `edit` applies to content(name). A member that is patched only once keeps most of its
  // compressed bytes.
  void patch(std::string_view name, Edit edit);
  // The name must be free.
  void add(const std::string& name, ByteView bytes, unsigned mode = 0644);
  // Maps `file` now, so it may be removed afterwards, but not rewritten. Given `file_digest`, the
  // SHA-256 of the file before the edit, the compressed result is kept in the cache and found
  // there.
  void add_file(const std::string& name, const fs::path& file, Edit edit = {}, unsigned mode = 0755,
                std::optional<Digest> file_digest = {});
  // These keep the member's mode and time.
  void replace(std::string_view name, ByteView bytes);
  void replace_with_file(std::string_view name, const fs::path& file);
  void rename(std::string_view from, const std::string& to);
  void remove(std::string_view name);

  void set_metadata(const Metadata& metadata);
  void set_wheel_metadata(const Metadata& metadata);
  // In the file name and in WHEEL.
  void set_platform_tags(const Strings& platforms);
  void set_build_tag(const std::string& tag);
  // In the file name, the .dist-info and .data folders and METADATA.
  void set_name_and_version(const std::string& distribution, const std::string& version);

  // Writes `folder`/name().file_name(), whole or not at all, and returns that path. The bytes
  // depend only on the input, the edits and the options. Where that path is the input itself, it is
  // an error unless the bytes are the same.
  fs::path write(const fs::path& folder, const WriteOptions& options = {}) const;

 private:
  struct State;
  explicit Wheel(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace felloe::wheel
