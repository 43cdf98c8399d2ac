#include "publish/remote_index.hpp"

#include "base/encoding.hpp"
#include "base/error.hpp"
#include "base/file.hpp"
#include "base/hash.hpp"
#include "base/json.hpp"
#include "base/log.hpp"
#include "base/os.hpp"
#include "store/curl.hpp"
#include "wheel/release_name.hpp"

namespace felloe::publish {
namespace {

constexpr std::string_view json_type = "application/vnd.pypi.simple.v1+json";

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

std::string absolute_url(const std::string& link, const std::string& page) {
  if (link.starts_with("http://") || link.starts_with("https://")) return link;
  if (link.starts_with("//")) return page.substr(0, page.find("//")) + link;
  return (link.starts_with('/') ? origin_of(page) : page) + link;
}

// In lower case.
std::string file_name_of(const std::string& link) {
  const std::string path = link.substr(0, link.find_first_of("?#"));
  std::string name = to_lower(path.substr(path.rfind('/') + 1));
  for (const auto& [code, letter] : {std::pair("%2b", "+"), {"%21", "!"}, {"&#43;", "+"}})
    name = replace_all(name, code, letter);
  return name;
}

std::vector<RemoteFile> files_in_html(const std::string& html, const std::string& page) {
  std::vector<RemoteFile> files;
  const Strings parts = split(html, "href=");
  for (std::size_t i = 1; i < parts.size(); ++i) {
    const std::string& part = parts[i];
    const std::size_t start = part.starts_with('"') || part.starts_with('\'') ? 1 : 0;
    const std::size_t end = part.find_first_of("\"'> ", start);
    const std::string link = replace_all(part.substr(start, end - start), "&amp;", "&");
    const auto hash = split_once(link, "#sha256=");
    files.push_back({file_name_of(link), absolute_url(link.substr(0, link.find('#')), page),
                     hash ? to_lower(hash->second) : ""});
  }
  return files;
}

std::vector<RemoteFile> files_in_json(const std::string& text, const std::string& page) {
  std::vector<RemoteFile> files;
  const Json json = parse_json(text, page);
  for (const Json& file : json.at("files")) {
    const auto time = file.value("upload-time", std::optional<std::string>());
    files.push_back({to_lower(file.at("filename").text()),
                     absolute_url(file.at("url").text(), page),
                     to_lower(file.at("hashes").value("sha256", "")), time.value_or("")});
  }
  return files;
}

// An index may hold eggs and ZIP files of long ago, whose names follow other rules.
std::optional<wheel::Version> version_of(const RemoteFile& file) {
  try {
    return wheel::ReleaseName::of_file(file.name).version;
  } catch (const Error&) {
    return std::nullopt;
  }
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
    throw Error(fmt::format("~/.pypirc gives no URL for the repository {}", repository),
                "name pypi, testpypi, a section of that file, or a URL", ExitCode::usage);
  }
  if (contains(origin_of(account.upload_url), "@")) {
    throw Error("the repository's URL holds credentials",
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
  for (const RemoteFile& file : files_of(wheel::ReleaseName::of_file(file_name).project)) {
    if (file.name != to_lower(file_name)) continue;
    if (!file.sha256.empty()) return file.sha256;
    const TempDir scratch;
    if (!get(file.url, scratch.path() / "file", true))
      fail("{} is listed, and cannot be downloaded", mask_secrets(file.url));
    return sha256_of_file(scratch.path() / "file").hex();
  }
  return std::nullopt;
}

// Only PyPI's own server takes uploads at /legacy, and only it has this rule.
void RemoteIndex::check_is_open_to(const std::string& file_name) {
  constexpr std::time_t open_seconds = 14L * 24 * 3600;
  if (!without_slash(account_.upload_url).ends_with("/legacy")) return;
  const auto release = wheel::ReleaseName::of_file(file_name);
  // Both times are in UTC, so the texts sort as the times do.
  const std::string limit = utc_text(std::time(nullptr) - open_seconds);
  for (const RemoteFile& file : files_of(release.project)) {
    if (file.upload_time.empty() || file.upload_time >= limit) continue;
    if (version_of(file) != release.version) continue;
    throw Error(fmt::format("{} cannot be added: {} {} was released on {}, and PyPI closes a "
                            "release after 14 days",
                            file_name, release.project, release.version.text(),
                            file.upload_time.substr(0, 10)),
                fmt::format("release it under a new version, such as {}.post1; `--check-url none` "
                            "leaves the decision to the server",
                            release.version.text()));
  }
}

// A page that redirects is not followed: that is how servers pass on to a public index.
const std::vector<RemoteFile>& RemoteIndex::files_of(const std::string& project) {
  if (files_.contains(project)) return files_[project];
  const TempDir scratch;
  for (const std::string& root : roots_) {
    const std::string page = fmt::format("{}/{}/", root, project);
    const auto type = get(page, scratch.path() / "page", false);
    if (!type) continue;
    const std::string text = read_file(scratch.path() / "page");
    return files_[project] = within(mask_secrets(page), [&] {
             return type->starts_with(json_type) ? files_in_json(text, page)
                                                 : files_in_html(text, page);
           });
  }
  return files_[project];
}

std::optional<std::string> RemoteIndex::get(const std::string& url, const fs::path& file,
                                            bool follow) const {
  std::string settings = store::curl_setting("url", url) +
                         store::curl_setting("cacert", account_.certificate_authority) +
                         store::curl_setting("cert", account_.client_certificate);
  if (origin_of(url) == origin_of(account_.upload_url) && !account_.password.empty()) {
    settings += store::curl_setting(
        "user", (account_.user.empty() ? "__token__" : account_.user) + ":" + account_.password);
  }
  Strings options{"--header", fmt::format("Accept: {}, text/html;q=0.5, */*;q=0.1", json_type)};
  if (follow) options.emplace_back("--location");
  store::CurlReply reply = store::curl(settings, options, file, url);
  const std::string& status = reply.out;
  if (status == "200") return reply.headers["content-type"];
  if (status.starts_with('3') || has({"400", "404", "405", "410"}, status)) return std::nullopt;
  throw Error(fmt::format("cannot see what is published: {} answers {}", mask_secrets(url), status),
              "check TWINE_USERNAME and TWINE_PASSWORD; --check-url names the simple index, and "
              "`--check-url none` leaves it to the server to refuse a name that is taken");
}

}  // namespace felloe::publish
