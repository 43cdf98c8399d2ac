// Asks a package index what it holds. Some servers let an upload replace a file, and twine cannot
// tell a repeated upload from one with other bytes.
#pragma once

#include <map>
#include <optional>

#include "base/format.hpp"
#include "base/text.hpp"

namespace felloe::publish {

// What twine will use, from its variables and ~/.pypirc.
struct Account {
  std::string upload_url;  // empty for twine's own pypi and testpypi, until twine has been asked
  std::string user, password, certificate_authority, client_certificate;

  static Account of(const std::string& repository);
};

struct RemoteFile {
  std::string name;                 // in lower case
  std::string url;                  // absolute
  std::string sha256, upload_time;  // each is empty where the index does not say
};

class RemoteIndex {
 public:
  // Without `simple_url`, the usual places beside the upload address are tried.
  RemoteIndex(Account account, const std::string& simple_url);

  // The SHA-256 of the wheel that has this file name there.
  std::optional<std::string> hash_of(const std::string& file_name);
  // Throws where PyPI would refuse the new file, because its release has closed.
  void check_is_open_to(const std::string& file_name);
  void forget() { files_.clear(); }

 private:
  // The answer's content type. Nothing where there is no such file.
  std::optional<std::string> get(const std::string& url, const fs::path& file, bool follow) const;
  const std::vector<RemoteFile>& files_of(const std::string& project);

  Account account_;
  Strings roots_;
  std::map<std::string, std::vector<RemoteFile>> files_;  // by project
};

}  // namespace felloe::publish
