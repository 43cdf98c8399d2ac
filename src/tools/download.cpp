#include "tools/download.hpp"

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/log.hpp"
#include "store/blobs.hpp"
#include "store/cache.hpp"
#include "store/curl.hpp"
#include "tools/network.hpp"

namespace felloe::tools {
namespace {

// The store names files by SHA-256. For another hash, this file says which blob has it.
fs::path note_of(const Checksum& checksum) {
  return cache_entry("sources", fmt::format("{}-{}", checksum.algorithm, checksum.hex));
}

std::optional<std::string> find_blob(const Checksum& checksum) {
  if (checksum.algorithm == HashAlgorithm::sha256)
    return store::has_blob(checksum.hex) ? std::optional(checksum.hex) : std::nullopt;
  if (!fs::exists(note_of(checksum))) return std::nullopt;
  const std::string blob = read_file(note_of(checksum));
  const bool is_right =
      blob.size() == 64 && store::has_blob(blob) &&
      hash_in_hex(checksum.algorithm, store::open_blob(blob).view()) == checksum.hex;
  return is_right ? std::optional(blob) : std::nullopt;
}

}  // namespace

std::string download_to_store(const Strings& addresses, const Checksum& checksum, bool offline) {
  if (const auto blob = find_blob(checksum)) return *blob;
  if (offline) {
    throw Error(fmt::format("{} is not in the cache", addresses.at(0)),
                "build once without --offline");
  }
  const TempDir scratch(cache_root() / "work");
  const fs::path file = scratch.path() / "download";
  const TempDir outside_cache;
  const fs::path request = outside_cache.path() / "request";
  std::string problems;
  for (const std::string& address : addresses) {
    log_stage("downloading " + address);
    // The URL is passed in a file outside the cache, since it may hold a password.
    const std::string quoted = replace_all(replace_all(address, "\\", "\\\\"), "\"", "\\\"");
    write_file(request, fmt::format("url = \"{}\"\n", replace_all(quoted, "\n", "")), 0600);
    const Command command{{"curl", "--fail", "--location", "--netrc-optional", "--config", request},
                          installer_variables()};
    // A body of no stated length that is cut short shows only in its hash, so it gets a second try.
    std::string problem;
    for (int tries = 0; tries < 2; ++tries) {
      write_file(file, "");
      const store::CurlReply reply = store::run_curl(command, file);
      if (!reply.exit.ok()) {
        log_line(trim(reply.err));
        problem = "curl " + reply.exit.describe();
        break;
      }
      const std::string found = hash_in_hex(checksum.algorithm, MappedFile(file).view());
      if (found == checksum.hex) {
        std::string blob = store::put_file(file);
        if (blob != checksum.hex) write_file(note_of(checksum), blob);
        return blob;
      }
      problem = fmt::format("its {} is {}", title_of(checksum.algorithm), found);
    }
    problems += fmt::format("\n  {}: {}", address, problem);
  }
  fail("no URL gives the file with {} {}{}", title_of(checksum.algorithm), checksum.hex, problems);
}

}  // namespace felloe::tools
