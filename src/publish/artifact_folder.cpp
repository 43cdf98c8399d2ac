// Where jars and library archives go. Like a wheel, a file that is there is never replaced.
#include "base/file.hpp"
#include "base/hash.hpp"
#include "base/interrupt.hpp"
#include "provenance/signing.hpp"
#include "publish/destination.hpp"
#include "store/bucket.hpp"

namespace felloe::publish {
namespace {

class ArtifactFolder : public Destination {
 public:
  explicit ArtifactFolder(const std::string& root)
      : Destination(root), bucket_(store::Bucket::open(root)) {}

  void send() override {
    using Existing = store::Bucket::Existing;
    for (const auto& [file, present] : planned()) {
      check_interrupt();
      file.check_unchanged();
      // Another publisher may have come first.
      if (!present && !bucket_->put(file.name(), file.path, Existing::keep)) is_published(file);
      for (const fs::path& statement : provenance::find_attestations(file.path))
        bucket_->put(statement.filename().string(), statement, Existing::keep);
    }
  }

 private:
  std::optional<std::string> published_hash(const HashedFile& file) override {
    const TempDir scratch;
    if (!bucket_->get(file.name(), scratch.path() / "file")) return std::nullopt;
    return sha256_of_file(scratch.path() / "file").hex();
  }

  std::unique_ptr<store::Bucket> bucket_;
};

}  // namespace

std::unique_ptr<Destination> open_artifact_folder(const std::string& root) {
  return std::make_unique<ArtifactFolder>(root);
}

}  // namespace felloe::publish
