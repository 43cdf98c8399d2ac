// PyPI, or a private index that takes uploads. twine does the sending.
#include <algorithm>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/interrupt.hpp"
#include "base/log.hpp"
#include "base/os.hpp"
#include "publish/destination.hpp"
#include "publish/remote_index.hpp"
#include "store/cache.hpp"
#include "tools/provisioner.hpp"

namespace felloe::publish {
namespace {

class Repository : public Destination {
 public:
  Repository(const std::string& repository, const RepositoryOptions& options)
      : Destination(repository),
        remote_(Account::of(repository), options.check_url),
        attest_(options.attest) {
    if (attest_ && !find_program("pypi-attestations"))
      throw Error("--attest needs the program pypi-attestations", "pip installs it");
  }

  void send() override {
    if (std::ranges::all_of(planned(), &Planned::present)) return;
    tools::Provisioner provisioner({.choices = cache_entry("choices", "publishing")});
    const auto found = find_program("twine");
    const fs::path twine =
        found ? *found : provisioner.prefix({"twine", {"twine>=6.1"}}) / "bin/twine";
    // Attestations are written beside the names that twine is given.
    const TempDir links;
    for (const auto& [wheel, present] : planned()) {
      const fs::path link = links.path() / wheel.name();
      wheel.check_unchanged();
      link_or_copy(fs::absolute(wheel.path), link);
      if (attest_ && !present) run_checked({{"pypi-attestations", "sign", link}}, "attesting");
    }
    for (const auto& [wheel, present] : planned()) {
      if (!present) upload(twine, wheel, links.path() / wheel.name());
    }
  }

 private:
  std::optional<std::string> published_hash(const HashedFile& wheel) override {
    return remote_.hash_of(wheel.name());
  }

  void upload(const fs::path& twine, const HashedFile& wheel, const fs::path& link) {
    check_interrupt();
    wheel.check_unchanged();
    Command command{{twine, "--no-color", "upload", "--non-interactive", "--disable-progress-bar"},
                    current_variables()};
    if (contains(place(), "://")) {
      (*command.variables)["TWINE_REPOSITORY_URL"] = place();  // it may hold a password
    } else {
      command.variables->erase("TWINE_REPOSITORY_URL");  // it would outrank a name
      extend(command.arguments, {"--repository", place()});
    }
    (*command.variables)["COLUMNS"] = "10000";  // a secret that wraps would not be masked
    if (attest_)
      extend(command.arguments, {"--attestations", link.string() + ".publish.attestation"});
    command.arguments.push_back(link);
    std::string output;
    const Exit exit = run_process(command, [&](std::string_view text) { output += text; });
    if (exit.ok()) return;
    // Another publisher may have come first, or only the answer was lost.
    remote_.forget();
    if (is_published(wheel)) return;
    for (const std::string& line : split_lines(output)) log_line(trim(line));
    throw Error(
        fmt::format("cannot upload {} to {}: twine {}", wheel.name(), place(), exit.describe()),
        "the same command carries on with what is missing");
  }

  RemoteIndex remote_;
  bool attest_;
};

}  // namespace

std::unique_ptr<Destination> open_repository(const std::string& repository,
                                             const RepositoryOptions& options) {
  return std::make_unique<Repository>(repository, options);
}

}  // namespace felloe::publish
