// A place that wheels go to. All of them are asked before anything is sent to any.
#pragma once

#include <memory>

#include "publish/release.hpp"

namespace felloe::publish {

class Destination {
 public:
  virtual ~Destination() = default;

  // Changes nothing. Throws where the wheel could not go, and says whether it is there already.
  bool plan(const HashedFile& wheel);
  // Sends what was planned and is missing. It may be stopped anywhere, and called again.
  virtual void send() = 0;

  const std::string& place() const { return place_; }

 protected:
  struct Planned {
    HashedFile file;
    bool present = false;
  };

  explicit Destination(std::string place) : place_(std::move(place)) {}

  // The SHA-256 of the published file with this wheel's name.
  virtual std::optional<std::string> published_hash(const HashedFile& wheel) = 0;
  // Throws where that is not the wheel's.
  bool is_published(const HashedFile& wheel);
  // Throws where the place would refuse a file that it does not have yet.
  virtual void check_is_open_to(const HashedFile& /*file*/) {}

  const std::vector<Planned>& planned() const { return planned_; }

 private:
  std::string place_;
  std::vector<Planned> planned_;
};

// `root` is a folder or an s3:// URL.
std::unique_ptr<Destination> open_static_index(const std::string& root);

// Files side by side, each with its provenance. `root` is a folder or an s3:// URL.
std::unique_ptr<Destination> open_artifact_folder(const std::string& root);

struct RepositoryOptions {
  std::string check_url;  // its simple index; by default derived, and "none" skips the check
  bool attest = false;
};

// `repository` is an upload URL, or a name that twine knows.
std::unique_ptr<Destination> open_repository(const std::string& repository,
                                             const RepositoryOptions& options);

}  // namespace felloe::publish
