#include "tools/download.hpp"

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/log.hpp"
#include "store/blobs.hpp"
#include "store/cache.hpp"
#include "store/curl.hpp"
#include "tools/network.hpp"

namespace felloe::tools {

void download_to_store(const Strings& addresses, const std::string& digest, bool offline) {
  if (store::has_blob(digest)) return;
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
      const std::string found = sha256_of_file(file).hex();
      if (found == digest) {
        store::put_file(file);
        return;
      }
      problem = "its SHA-256 is " + found;
    }
    problems += fmt::format("\n  {}: {}", address, problem);
  }
  fail("no address gives the file with SHA-256 {}{}", digest, problems);
}

}  // namespace felloe::tools
