#include "tools/download.hpp"

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/log.hpp"
#include "store/blobs.hpp"
#include "store/cache.hpp"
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
  std::string problems;
  for (const std::string& address : addresses) {
    log_stage("downloading " + address);
    // The URL is passed in a file, since it may hold a password.
    const std::string quoted = replace_all(replace_all(address, "\\", "\\\\"), "\"", "\\\"");
    write_file(scratch.path() / "request",
               fmt::format("url = \"{}\"\n", replace_all(quoted, "\n", "")), 0600);
    const Exit exit =
        run_logged({{"curl", "--fail", "--silent", "--show-error", "--location", "--globoff",
                     "--retry", "3", "--connect-timeout", "30", "--netrc-optional", "--output",
                     file, "--config", scratch.path() / "request"},
                    installer_variables()});
    const std::string found = exit.ok() ? sha256_of_file(file).hex() : "";
    if (found == digest) {
      store::put_file(file);
      return;
    }
    problems += fmt::format("\n  {}: {}", address,
                            exit.ok() ? "its SHA-256 is " + found : "curl " + exit.describe());
  }
  fail("no address gives the file with SHA-256 {}{}", digest, problems);
}

}  // namespace felloe::tools
