// Named files in storage that many machines share: a folder, or an S3 bucket.
//
// A file appears whole or not at all, and no lock is needed, so a folder may be on NFS. S3 is
// reached through curl, with the credentials of aws.hpp and any AWS_ENDPOINT_URL.
#pragma once

#include <memory>
#include <optional>

#include "base/format.hpp"
#include "base/text.hpp"

namespace felloe::store {

// Names are relative, with forward slashes. The methods may be called from many threads at once.
class Bucket {
 public:
  enum class Existing { replace, keep };

  // A folder's path, or "s3://BUCKET/PREFIX". Opening creates nothing and sends no request.
  static std::unique_ptr<Bucket> open(const std::string& location);
  virtual ~Bucket() = default;

  virtual bool has(const std::string& name) const = 0;
  // False where there is no such file.
  virtual bool get(const std::string& name, const fs::path& file) const = 0;
  // False where a file of that name exists and may not be replaced. Of writers that race, one wins.
  virtual bool put(const std::string& name, const fs::path& file, Existing existing) const = 0;
  virtual void remove(const std::string& name) const = 0;
  // All names under the folder, at any depth, sorted. "" is the top.
  virtual Strings list(const std::string& folder) const = 0;

  std::optional<std::string> get_text(const std::string& name) const;
  bool put_text(const std::string& name, std::string_view text, Existing existing) const;

 protected:
  // Throws for a name that would leave the bucket.
  static const std::string& checked(const std::string& name);
};

std::unique_ptr<Bucket> open_s3_bucket(const std::string& location);

}  // namespace felloe::store
