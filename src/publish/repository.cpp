// PyPI, or a private index that takes uploads. twine does the sending.
#include <algorithm>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/interrupt.hpp"
#include "base/log.hpp"
#include "base/os.hpp"
#include "publish/destination.hpp"
#include "publish/remote_index.hpp"
#include "tools/upload_tools.hpp"

namespace felloe::publish {
namespace {

Account account_for(const std::string& repository, const RepositoryOptions& options) {
  Account account = Account::of(repository);
  if (account.upload_url.empty() && options.check_url != "none")
    account.upload_url = tools::UploadTools().ask("ask_twine.py", {repository}).text();
  return account;
}

// The user's own twine may have the keyring plug-in that their index needs. But it reads metadata
// of version 2.5 only from release 7 on, so it is asked whether it can read these files.
bool can_upload(const fs::path& twine, const std::vector<fs::path>& files) {
  Command check{{twine, "check"}};
  for (const fs::path& file : files) check.arguments.push_back(file.string());
  const std::string version = run_captured({{twine, "--version"}}).out;
  return !glob_match("twine version [1-6].*", version) || run_captured(check).exit.ok();
}

class Repository : public Destination {
 public:
  Repository(const std::string& repository, const RepositoryOptions& options)
      : Destination(repository),
        remote_(account_for(repository, options), options.check_url),
        attest_(options.attest) {}

  void send() override {
    if (std::ranges::all_of(planned(), &Planned::present)) return;
    std::vector<fs::path> files;
    for (const Planned& one : planned()) files.push_back(one.file.path);
    auto twine = find_program("twine");
    auto signer = find_program("pypi-attestations");
    if (twine && !can_upload(*twine, files)) twine.reset();
    std::optional<tools::UploadTools> own;
    if (attest_ && !signer)
      signer = own.emplace(Strings{"pypi-attestations"}).program("pypi-attestations");
    if (!twine) twine = (own ? *own : own.emplace()).program("twine");

    // Attestations are written beside the names that twine is given.
    const TempDir links;
    for (const auto& [wheel, present] : planned()) {
      const fs::path link = links.path() / wheel.name();
      wheel.check_unchanged();
      link_or_copy(fs::absolute(wheel.path), link);
      if (attest_ && !present) run_checked({{*signer, "sign", link}}, "attesting");
    }
    for (const auto& [wheel, present] : planned()) {
      if (!present) upload(*twine, wheel, links.path() / wheel.name());
    }
  }

 private:
  std::optional<std::string> published_hash(const HashedFile& wheel) override {
    return remote_.hash_of(wheel.name());
  }

  void check_is_open_to(const HashedFile& file) override { remote_.check_is_open_to(file.name()); }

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
        "after a fault of the network or of the credentials, the same command carries on with what "
        "is missing; a name that was once deleted, or a project's full quota, needs a new version "
        "or more room");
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
