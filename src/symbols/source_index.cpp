#include "symbols/source_index.hpp"

#include <algorithm>
#include <set>

#include "base/process.hpp"

namespace felloe::symbols {
namespace {

std::string plain_path(std::string_view recorded) {
  return fs::path(replace_all(recorded, "\\", "/")).lexically_normal().generic_string();
}

std::optional<std::string> git_output(const fs::path& folder, const Strings& arguments) {
  Command command{{"git", "--no-optional-locks", "-C", folder.string()}};
  extend(command.arguments, arguments);
  const auto [exit, output, diagnostics] = run_captured(command);
  return exit.ok() ? std::optional(std::string(trim(output))) : std::nullopt;
}

// Where the forge serves a file. Credentials are dropped; empty if the remote is a folder.
std::string url_for(std::string remote) {
  std::string scheme = "https";
  if (const auto parts = split_once(remote, "://")) {
    if (parts->first == "file") return {};
    if (parts->first == "http") scheme = "http";
    const bool web = parts->first.starts_with("http");
    remote = std::string(parts->second);
    const std::size_t slash = std::min(remote.find('/'), remote.size());
    const std::size_t port = remote.find(':', remote.rfind('@', slash) + 1);
    if (!web && port < slash) remote.erase(port, slash - port);
  } else if (const std::size_t colon = remote.find(':'); colon > 1 && colon < remote.find('/')) {
    remote[colon] = '/';
  } else {
    return {};
  }
  remote.erase(0, remote.rfind('@', remote.find('/')) + 1);
  while (remote.ends_with('/')) remote.pop_back();
  if (remote.ends_with(".git")) remote.resize(remote.size() - 4);
  if (remote.starts_with("github.com/")) {
    return "https://raw.githubusercontent.com" + remote.substr(10) + "/{commit}/{path}";
  }
  return fmt::format("{}://{}{}/raw/{{commit}}/{{path}}", scheme, remote,
                     contains(remote.substr(0, remote.find('/')), "gitlab") ? "/-" : "");
}

// The stream has no escapes, and gives % and * a meaning.
bool fits_stream(std::string_view text) {
  return text.find_first_of("%*\"\r\n") == text.npos;
}

}  // namespace

std::optional<Checkout> read_checkout(const fs::path& folder, const std::string& recorded) {
  if (!find_program("git")) return std::nullopt;
  const auto commit = git_output(folder, {"rev-parse", "HEAD"});
  if (!commit) return std::nullopt;
  const fs::path top = git_output(folder, {"rev-parse", "--show-toplevel"}).value_or(".");
  const std::string up = git_output(folder, {"rev-parse", "--show-cdup"}).value_or("");
  const auto names = [&](const Strings& arguments) {
    return split(git_output(top, arguments).value_or(""), std::string(1, '\0'));
  };
  Checkout checkout{plain_path(recorded + "/" + up), *commit,
                    git_output(top, {"remote", "get-url", "origin"}).value_or(top.string()),
                    names({"ls-tree", "-rz", "--name-only", "HEAD"})};
  if (const std::size_t host = checkout.remote.find("://"); host != std::string::npos) {
    const std::size_t at = checkout.remote.rfind('@', checkout.remote.find('/', host + 3));
    if (at != std::string::npos) checkout.remote.erase(host + 3, at - host - 2);
  }
  const Strings edited = names({"diff", "-z", "--name-only", "--no-renames", "HEAD"});
  const std::set<std::string> changed(edited.begin(), edited.end());
  std::erase_if(checkout.files, [&](const std::string& file) { return changed.contains(file); });
  return checkout;
}

SourceIndexer::SourceIndexer(const std::vector<Checkout>& checkouts,
                             std::vector<SourceFolder> folders, std::string url)
    : folders_(std::move(folders)), url_(std::move(url)) {
  for (const Checkout& checkout : checkouts) add(checkout);
}

void SourceIndexer::add(const Checkout& checkout) {
  for (const std::string& file : checkout.files) {
    sources_.emplace(to_lower(plain_path(checkout.recorded + "/" + file)),
                     Source{checkouts_.size(), file});
  }
  checkouts_.push_back({checkout.recorded, checkout.commit, checkout.remote});
}

// Reads the repositories that may hold `file`. MSVC records paths in lower case, so the file may
// not exist under that spelling; the repository of a mapped folder is therefore always read.
void SourceIndexer::discover(const std::string& file) {
  const auto visit = [&](const fs::path& folder, const std::string& recorded) {
    std::error_code absent;
    if (has(visited_, recorded) || !fs::is_directory(folder, absent)) return;
    visited_.push_back(recorded);
    if (const auto checkout = read_checkout(folder, recorded)) add(*checkout);
  };
  const std::string parent = file.substr(0, file.rfind('/'));
  for (const auto& [recorded, folder] : folders_) {
    const std::string prefix = plain_path(recorded + "/");
    if (folder == "/") {
      visit(parent, parent);
    } else if (to_lower(file).starts_with(to_lower(prefix))) {
      visit(folder, prefix);
      visit(folder / (parent + "/").substr(prefix.size()), parent);  // it may be a submodule
    }
  }
}

SourceIndexer::Index SourceIndexer::index(const Strings& recorded_files) {
  std::string variables, lines;
  std::set<std::size_t> used;
  Index index;
  bool web = false;
  for (const std::string& recorded : recorded_files) {
    const std::string key = to_lower(plain_path(recorded));
    if (!sources_.contains(key)) discover(plain_path(recorded));
    const auto found = sources_.find(key);
    if (found == sources_.end() || !fits_stream(recorded + found->second.path)) continue;
    const std::size_t number = found->second.checkout;
    const Checkout& checkout = checkouts_[number];
    const std::string url = url_.empty() ? url_for(checkout.remote) : url_;
    // A stream fetches all of its files either by URL or with git, so the first file decides.
    if ((url.empty() && !fits_stream(checkout.remote)) || (!used.empty() && web == url.empty()))
      continue;
    web = !url.empty();
    if (used.insert(number).second) {
      const std::string filled =
          replace_all(replace_all(url, "{commit}", "%var4%"), "{path}", "%var3%");
      variables += fmt::format("REPOSITORY{}={}\r\n", number, web ? filled : checkout.remote);
    }
    lines += fmt::format("{}*REPOSITORY{}*{}*{}\r\n", recorded, number, found->second.path,
                         checkout.commit);
    ++index.files;
  }
  variables += web ? "SRCSRVVERCTRL=http\r\nSRCSRVTRG=%fnvar%(%var2%)\r\n"
                   : "SRCSRVTRG=%targ%\\%var4%\\%fnbksl%(%var3%)\r\n"
                     "SRCSRVCMD=cmd /c git -C \"%fnvar%(%var2%)\" show \"%var4%:%var3%\" > "
                     "\"%srcsrvtrg%\"\r\n";
  const std::string rule(48, '-');
  index.stream = fmt::format(
      "SRCSRV: ini {0}\r\nVERSION=2\r\nINDEXVERSION=2\r\nVERCTRL={1}\r\nSRCSRV: variables "
      "{0}\r\n{2}"
      "SRCSRV: source files {0}\r\n{3}SRCSRV: end {0}\r\n",
      rule, web ? "http" : "git", variables, lines);
  return index;
}

}  // namespace felloe::symbols
