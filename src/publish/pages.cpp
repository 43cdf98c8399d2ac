#include "publish/pages.hpp"

#include <ctime>
#include <set>

#include "base/encoding.hpp"
#include "base/error.hpp"
#include "base/json.hpp"
#include "wheel/release_name.hpp"

namespace felloe::publish {
namespace {

constexpr std::string_view api_version = "1.1";

std::string html_page(const std::string& title, const std::string& links) {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="pypi:repository-version" content="{0}">
<title>{1}</title>
</head>
<body>
<h1>{1}</h1>
{2}</body>
</html>
)",
                     api_version, html_escaped(title), links);
}

Json json_page() {
  Json page;
  page["meta"]["api-version"] = api_version;
  return page;
}

}  // namespace

Page root_page(const Strings& projects) {
  Json json = json_page();
  json["projects"] = Json::array();
  std::string links;
  for (const std::string& project : projects) {
    json["projects"].append()["name"] = project;
    links += fmt::format("<a href=\"{0}/\">{0}</a><br>\n", html_escaped(project));
  }
  return {html_page("Projects", links), pretty_json(json)};
}

Page project_page(const std::string& project, const IndexedFiles& files) {
  Json json = json_page();
  json["name"] = project;
  json["versions"] = json["files"] = Json::array();
  std::set<wheel::Version> versions;
  std::string links;
  for (const auto& [name, file] : files) {
    versions.insert(wheel::ReleaseName::of_file(name).version);
    const std::string url = percent_encoded(name);  // S3 reads a plain + as a space
    Json& entry = json["files"].append();
    entry["filename"] = name;
    entry["url"] = url;
    entry["hashes"]["sha256"] = file.sha256;
    entry["size"] = file.size;
    if (!file.metadata_sha256.empty()) entry["core-metadata"]["sha256"] = file.metadata_sha256;
    entry["upload-time"] = file.upload_time;
    links += fmt::format(R"(<a href="{}#sha256={}")", url, html_escaped(file.sha256));
    if (!file.requires_python.empty()) {
      entry["requires-python"] = file.requires_python;
      links += fmt::format(R"( data-requires-python="{}")", html_escaped(file.requires_python));
    }
    for (const char* attribute : {"data-core-metadata", "data-dist-info-metadata"}) {
      if (file.metadata_sha256.empty()) continue;
      links += fmt::format(R"( {}="sha256={}")", attribute, html_escaped(file.metadata_sha256));
    }
    links += fmt::format(">{}</a><br>\n", html_escaped(name));
  }
  for (const wheel::Version& version : versions) json["versions"].push_back(version.text());
  return {html_page("Links for " + project, links), pretty_json(json)};
}

IndexedFiles read_project_page(std::string_view json) {
  try {
    const Json page = parse_json(json, "index.json");
    IndexedFiles files;
    for (const Json& entry : page.at("files")) {
      files[entry.at("filename").text()] = {
          entry.at("hashes").at("sha256").text(), entry.at("size").get<std::uint64_t>(),
          entry.value("requires-python", ""),
          entry.value("core-metadata", Json::object()).value("sha256", ""),
          entry.at("upload-time").text()};
    }
    return files;
  } catch (const std::exception&) {
    return {};
  }
}

std::string time_text_now() {
  return utc_text(std::time(nullptr));
}

}  // namespace felloe::publish
