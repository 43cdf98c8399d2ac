#include "provenance/statement.hpp"

#include "base/embedded.hpp"
#include "base/error.hpp"
#include "base/file.hpp"
#include "base/hash.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace felloe::provenance {
namespace {

constexpr const char* statement_type = "https://in-toto.io/Statement/v1";
constexpr const char* predicate_type = "https://slsa.dev/provenance/v1";

// Null where a part of the path is missing, or leads through something that is no object.
const Json& field(const Json& value, std::string_view dotted_path) {
  static const Json nothing;
  const Json* found = &value;
  for (const std::string& key : split(dotted_path, ".")) {
    if (!found->contains(key)) return nothing;
    found = &found->at(key);
  }
  return *found;
}

std::string text(const Json& value, std::string_view dotted_path) {
  const Json& found = field(value, dotted_path);
  return found.is_string() ? found.get<std::string>() : "";
}

// A URL's user name may be a token, so it goes too.
std::string without_credentials(std::string url) {
  const std::size_t scheme_end = url.find("://");
  if (scheme_end == std::string::npos) return url;
  const std::size_t start = scheme_end + 3;
  const std::size_t at = url.rfind('@', url.find('/', start));
  return at == std::string::npos || at < start ? url : url.erase(start, at + 1 - start);
}

Json source_descriptor(const Json& source) {
  Json descriptor = {{"name", "source"}};
  const std::string url = without_credentials(text(source, "url"));
  const std::string commit = text(source, "commit");
  if (!url.empty()) descriptor["uri"] = commit.empty() ? url : "git+" + url;
  if (!commit.empty()) descriptor["digest"]["gitCommit"] = commit;
  // The hash of felloe's own listing of the files, which no standard digest name describes.
  if (const auto tree = text(source, "digest"); !tree.empty()) {
    descriptor["digest"]["felloeTree"] = tree;
  }
  return descriptor;
}

Json package_descriptor(std::string_view kind, const Json& package) {
  const std::string name = text(package, "name");
  std::string uri =
      fmt::format("pkg:{}/{}@{}", kind, name, replace_all(text(package, "version"), "+", "%2B"));
  if (const auto build = text(package, "build"); !build.empty()) uri += "?build=" + build;
  Json descriptor = {{"name", name}, {"uri", uri}};
  if (const auto hash = text(package, "sha256"); !hash.empty()) {
    descriptor["digest"]["sha256"] = hash;
  }
  return descriptor;
}

Json build_definition(const Json& record) {
  Json source = field(record, "source");
  Json dependencies = Json::array();
  if (const Json descriptor = source_descriptor(source); descriptor.size() > 1) {
    dependencies.push_back(descriptor);
  }
  if (const auto url = text(source, "url"); !url.empty()) source["url"] = without_credentials(url);
  for (const Json& package : field(record, "toolchain")) {
    dependencies.push_back(package_descriptor("conda", package));
  }
  for (const Json& package : field(record, "requirements")) {
    dependencies.push_back(package_descriptor("pypi", package));
  }
  return {{"buildType", "urn:felloe:build:v1"},
          {"externalParameters",
           {{"build", field(record, "build")},
            {"source", source},
            {"recipe", field(record, "recipe")}}},
          {"internalParameters",
           {{"tests", field(record, "tests")}, {"findings", field(record, "findings")}}},
          {"resolvedDependencies", dependencies}};
}

Json predicate_from_record(const fs::path& path, const Subject& wheel) {
  const std::string content = read_file(path);
  const Json record = parse_json(content, path.string());
  if (field(record, "format") != 1) fail("{} is not a build record of format 1", path);
  Strings hashes{text(record, "wheel.sha256")};
  for (const Json& file : field(record, "files")) hashes.push_back(text(file, "sha256"));
  if (!has(hashes, wheel.sha256)) {
    throw Error(fmt::format("its SHA-256 is not the one in its build record {}", path),
                "the wheel changed after its build; build it again, or sign with --no-record");
  }
  const Json descriptor = {{"name", path.filename().string()},
                           {"digest", {{"sha256", sha256(content).hex()}}},
                           {"mediaType", "application/json"}};
  return {{"buildDefinition", build_definition(record)},
          {"runDetails",
           {{"builder", {{"version", {{"felloe", text(record, "felloe")}}}}},
            {"byproducts", Json::array({descriptor})}}}};
}

Json predicate_without_record(const Subject& wheel) {
  return {{"buildDefinition",
           {{"buildType", "urn:felloe:existing-wheel:v1"},
            {"externalParameters", {{"wheel", wheel.name}}}}},
          {"runDetails", {{"builder", {{"version", {{"felloe", felloe_version()}}}}}}}};
}

void check_subject(const Json& subjects, const Subject& wheel) {
  std::string other_name;
  for (const Json& subject : subjects) {
    if (to_lower(text(subject, "digest.sha256")) != wheel.sha256) continue;
    other_name = text(subject, "name");
    if (other_name == wheel.name) return;
  }
  // The name holds the version and the tags, so it decides who installs the file.
  if (!other_name.empty()) fail("it was signed under another name, {}", other_name);
  fail("its SHA-256 hash is not the one that was signed: it is {}", wheel.sha256);
}

}  // namespace

std::string make_statement(const Subject& wheel, const std::optional<fs::path>& record,
                           const std::string& builder) {
  Json predicate = record ? predicate_from_record(*record, wheel) : predicate_without_record(wheel);
  predicate["runDetails"]["builder"]["id"] = builder.empty() ? "urn:felloe:builder:local" : builder;
  const Json subject = {{"name", wheel.name}, {"digest", {{"sha256", wheel.sha256}}}};
  return compact_json({{"_type", statement_type},
                       {"subject", Json::array({subject})},
                       {"predicateType", predicate_type},
                       {"predicate", predicate}});
}

bool is_about(std::string_view statement, const Subject& wheel) {
  try {
    check_subject(field(parse_json(statement, "the signed statement"), "subject"), wheel);
    return true;
  } catch (const Error&) {
    return false;
  }
}

Provenance read_statement(std::string_view statement, const Subject& wheel) {
  const Json value = parse_json(statement, "the signed statement");
  if (text(value, "_type") != statement_type || text(value, "predicateType") != predicate_type) {
    fail("what was signed is not an in-toto v1 statement with SLSA provenance v1");
  }
  check_subject(field(value, "subject"), wheel);
  const Json& parameters = field(value, "predicate.buildDefinition.externalParameters");
  return {.builder = text(value, "predicate.runDetails.builder.id"),
          .build = text(parameters, "build"),
          .source = text(parameters, "source.url"),
          .commit = text(parameters, "source.commit"),
          .dirty = field(parameters, "source.dirty") == true};
}

}  // namespace felloe::provenance
