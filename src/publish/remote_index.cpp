#include "publish/remote_index.hpp"

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/hash.hpp"
#include "base/log.hpp"
#include "base/os.hpp"
#include "store/curl.hpp"
#include "wheel/name.hpp"

namespace felloe::publish {
namespace {

Variables pypirc_section(const std::string& name) {
  const fs::path file = home_folder().value_or("") / ".pypirc";
  Variables values;
  bool inside = false;
  for (const std::string& line : split_lines(fs::is_regular_file(file) ? read_file(file) : "")) {
    const std::size_t mark = line.find_first_of("=:");
    if (trim(line).starts_with('[')) {
      inside = trim(line) == "[" + name + "]";
    } else if (inside && mark != std::string::npos) {
      values[to_lower(trim(line.substr(0, mark)))] = trim(line.substr(mark + 1));
    }
  }
  return values;
}

// "https://host:port"
std::string origin_of(const std::string& url) {
  return url.substr(0, url.find('/', url.find("://") + 3));
}

std::string without_slash(std::string url) {
  while (url.ends_with('/')) url.pop_back();
  return url;
}

Strings simple_roots(const std::string& upload_url) {
  if (upload_url.empty()) return {};
  const std::string url = without_slash(upload_url);
  const std::string parent = url.substr(0, url.rfind('/'));
  const std::string last = url.substr(std::max(origin_of(url).size(), parent.size()));
  if (last == "/legacy") return {replace_all(parent, "://upload.", "://") + "/simple"};
  if (last == "/upload" || last == "/simple") return {parent + "/simple"};
  return {url + "/simple", url + "/+simple"};
}

Strings links_in(const std::string& html, const std::string& page) {
  Strings links;
  const Strings parts = split(html, "href=");
  for (std::size_t i = 1; i < parts.size(); ++i) {
    const std::string& part = parts[i];
    const std::size_t start = part.starts_with('"') || part.starts_with('\'') ? 1 : 0;
    const std::size_t end = part.find_first_of("\"'> ", start);
    const std::string link = replace_all(part.substr(start, end - start), "&amp;", "&");
    links.push_back(link.starts_with("http://") || link.starts_with("https://") ? link
                    : link.starts_with("//") ? page.substr(0, page.find("//")) + link
                    : link.starts_with('/')  ? origin_of(page) + link
                                             : page + link);
  }
  return links;
}

// In lower case.
std::string file_name_of(const std::string& link) {
  const std::string path = link.substr(0, link.find_first_of("?#"));
  std::string name = to_lower(path.substr(path.rfind('/') + 1));
  for (const auto& [code, letter] : {std::pair("%2b", "+"), {"%21", "!"}, {"&#43;", "+"}})
    name = replace_all(name, code, letter);
  return name;
}

}  // namespace

Account Account::of(const std::string& repository) {
  const bool address = contains(repository, "://");
  Variables section = address ? Variables{{"repository", repository}} : pypirc_section(repository);
  Account account{section["repository"], variable("TWINE_USERNAME").value_or(section["username"]),
                  variable("TWINE_PASSWORD").value_or(section["password"]),
                  variable("TWINE_CERT").value_or(section["ca_cert"]), section["client_cert"]};
  add_secret(Secret(account.password));
  if (account.upload_url.empty() && repository != "pypi" && repository != "testpypi") {
    throw Error(fmt::format("~/.pypirc gives no address for the repository {}", repository),
                "name pypi, testpypi, a section of that file, or an address", ExitCode::usage);
  }
  if (contains(origin_of(account.upload_url), "@")) {
    throw Error("the repository's address holds credentials",
                "give them as TWINE_USERNAME and TWINE_PASSWORD", ExitCode::usage);
  }
  return account;
}

RemoteIndex::RemoteIndex(Account account, const std::string& simple_url)
    : account_(std::move(account)) {
  if (contains(origin_of(simple_url), "@"))
    throw Error("--check-url holds credentials", "twine's are used", ExitCode::usage);
  if (simple_url != "none") {
    roots_ =
        simple_url.empty() ? simple_roots(account_.upload_url) : Strings{without_slash(simple_url)};
  }
}

std::optional<std::string> RemoteIndex::hash_of(const std::string& file_name) {
  const std::string project =
      wheel::normalize_name(wheel::WheelName::parse(file_name).distribution);
  for (const std::string& link : links(project)) {
    if (file_name_of(link) != to_lower(file_name)) continue;
    if (const auto stated = split_once(link, "#sha256=")) return to_lower(stated->second);
    const TempDir scratch;
    if (!get(link.substr(0, link.find('#')), scratch.path() / "wheel", true))
      fail("{} is listed, and cannot be downloaded", mask_secrets(link));
    return sha256_of_file(scratch.path() / "wheel").hex();
  }
  return std::nullopt;
}

// A page that redirects is not followed: that is how servers pass on to a public index.
const Strings& RemoteIndex::links(const std::string& project) {
  if (links_.contains(project)) return links_[project];
  const TempDir scratch;
  for (const std::string& root : roots_) {
    const std::string page = fmt::format("{}/{}/", root, project);
    if (get(page, scratch.path() / "page", false))
      return links_[project] = links_in(read_file(scratch.path() / "page"), page);
  }
  return links_[project];
}

bool RemoteIndex::get(const std::string& url, const fs::path& file, bool follow) const {
  std::string settings = store::curl_setting("url", url) +
                         store::curl_setting("cacert", account_.certificate_authority) +
                         store::curl_setting("cert", account_.client_certificate);
  if (origin_of(url) == origin_of(account_.upload_url) && !account_.password.empty()) {
    settings += store::curl_setting(
        "user", (account_.user.empty() ? "__token__" : account_.user) + ":" + account_.password);
  }
  Strings options{"--header", "Accept: text/html, */*"};
  if (follow) options.emplace_back("--location");
  const std::string status = store::curl(settings, options, file, url).out;
  if (status == "200") return true;
  if (status.starts_with('3') || has({"400", "404", "405", "410"}, status)) return false;
  throw Error(fmt::format("cannot see what is published: {} answers {}", mask_secrets(url), status),
              "check TWINE_USERNAME and TWINE_PASSWORD; --check-url names the simple index, and "
              "`--check-url none` leaves it to the server to refuse a name that is taken");
}

}  // namespace felloe::publish
