// What a member holds. Content never changes: an edit makes a new one. Safe for many threads.
#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "base/file.hpp"
#include "base/hash.hpp"
#include "base/paged.hpp"
#include "zip/uncompressed.hpp"

namespace felloe::wheel {

// What a wheel states about a member's content.
struct Checksums {
  Digest sha256;
  std::uint32_t crc = 0;
};

class Content {
 public:
  virtual ~Content() = default;

  virtual std::uint64_t size() const = 0;
  virtual Bytes head() const = 0;
  // All bytes in one piece.
  virtual PagedView view() const = 0;
  // All bytes, in pieces, so that an edited member is not copied.
  virtual zip::Uncompressed uncompressed() const;
  // Computed once, unless the cache has them.
  virtual Checksums checksums() const;

  // The entry of the input that holds exactly these bytes.
  virtual const zip::Entry* entry() const { return nullptr; }
  // How to deflate these bytes, reusing what the input has.
  virtual std::vector<zip::Part> plan_deflate() const { return zip::plan_chunks(size()); }
  // A hash that identifies these bytes, if one is known without reading them.
  virtual std::optional<Digest> fingerprint() const { return std::nullopt; }

 private:
  mutable std::mutex checksums_mutex_;
  mutable std::optional<Checksums> checksums_;
};

// What the members of one input share.
struct Origin {
  explicit Origin(const fs::path& wheel) : path(wheel), file(wheel) {}

  fs::path path;
  MappedFile file;
  Scratch scratch;
};

// A member of the input. It is checked against its CRC and RECORD when it is first read.
class ArchivedContent final : public Content {
 public:
  enum class Keep { nothing, binaries, anything };

  ArchivedContent(Origin& origin, zip::Entry entry) : origin_(origin), entry_(std::move(entry)) {}

  std::uint64_t size() const override { return entry_.size; }
  Bytes head() const override;
  PagedView view() const override;
  Checksums checksums() const override;
  const zip::Entry* entry() const override { return &entry_; }
  std::vector<zip::Part> plan_splice(const Edit& edit) const;

  const std::string& recorded_hash() const { return recorded_hash_; }
  void set_recorded_hash(std::string hash) { recorded_hash_ = std::move(hash); }
  // Checks the member, and keeps what it unpacked as `keep` says.
  void load(Keep keep) const;

 private:
  void unpack(Keep keep) const;

  Origin& origin_;
  zip::Entry entry_;
  std::string recorded_hash_;
  mutable std::mutex mutex_;
  mutable std::optional<Digest> digest_;  // set once the checks have passed
  mutable std::optional<PagedView> view_;
  mutable Bytes head_;
  mutable zip::Marks marks_;
};

// Bytes from outside the input.
class AddedContent final : public Content {
 public:
  AddedContent(Scratch& scratch, ByteView bytes);
  AddedContent(const fs::path& file, std::optional<Digest> digest);

  std::uint64_t size() const override { return view_.bytes.size(); }
  Bytes head() const override;
  PagedView view() const override { return view_; }
  std::optional<Digest> fingerprint() const override { return digest_; }

 private:
  std::optional<MappedFile> file_;
  PagedView view_;
  std::optional<Digest> digest_;
};

class EditedContent final : public Content {
 public:
  EditedContent(Scratch& scratch, const Content& original, Edit edit);

  std::uint64_t size() const override { return uncompressed_.size(); }
  Bytes head() const override;
  PagedView view() const override;
  zip::Uncompressed uncompressed() const override { return uncompressed_; }
  std::vector<zip::Part> plan_deflate() const override;
  std::optional<Digest> fingerprint() const override;

 private:
  Scratch& scratch_;
  const Content& original_;
  Edit edit_;
  zip::Uncompressed uncompressed_;
  mutable std::mutex mutex_;
  mutable std::optional<PagedView> view_;
};

}  // namespace felloe::wheel
