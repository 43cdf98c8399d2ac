#include "sbom/crates.hpp"

#include "base/file.hpp"
#include "sbom/packages.hpp"

namespace felloe::sbom {
namespace {

using wrapper::CompiledCrate;

std::set<std::string> linked_stems(const std::vector<CompiledCrate>& compiled) {
  std::map<std::string, Strings> uses;
  Strings waiting;
  for (const CompiledCrate& crate : compiled) {
    extend(uses[crate.stem], crate.linked_stems);
    if (crate.is_product) waiting.push_back(crate.stem);
  }
  std::set<std::string> linked;
  while (!waiting.empty()) {
    const std::string stem = waiting.back();
    waiting.pop_back();
    if (linked.insert(stem).second) extend(waiting, uses[stem]);
  }
  return linked;
}

std::vector<LicenceText> licence_texts(const CompiledCrate& crate) {
  static const Strings patterns = split_words("licen[cs]e* copying* copyright* notice* unlicense*");
  std::set<fs::path> files{(crate.folder / crate.licence_file).lexically_normal()};
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(crate.folder, absent)) {
    if (glob_match_any(patterns, to_lower(entry.path().filename().string())))
      files.insert(entry.path());
  }
  std::vector<LicenceText> texts;
  for (const fs::path& file : files) {
    if (fs::is_regular_file(file)) texts.push_back({file.filename().string(), read_file(file)});
  }
  return texts;
}

Package package_of(const CompiledCrate& crate) {
  // Older crates write "MIT/Apache-2.0" for a choice.
  const std::string licence = join(split_words(replace_all(crate.licence, "/", " OR ")), " ");
  Package package{.name = crate.name,
                  .version = crate.version,
                  .licence = licence,
                  .origin = "cargo",
                  .url = crate.url};
  // One of the project's own crates has nothing to do with a published one of the same name.
  if (crate.is_foreign)
    package.purl = fmt::format("pkg:cargo/{}@{}", crate.name, purl_escape(crate.version));
  return package;
}

}  // namespace

std::vector<Crate> crates_of(const std::vector<CompiledCrate>& compiled) {
  const std::set<std::string> linked = linked_stems(compiled);
  std::map<std::pair<std::string, std::string>, Crate> packages;
  for (const CompiledCrate& each : compiled) {
    Crate& crate = packages[{each.name, each.version}];
    if (crate.is_linked) continue;
    crate = {package_of(each), linked.contains(each.stem)};
    if (crate.is_linked && each.is_foreign) crate.package.texts = licence_texts(each);
  }
  std::vector<Crate> crates;
  crates.reserve(packages.size());
  for (auto& [key, crate] : packages) crates.push_back(std::move(crate));
  return crates;
}

}  // namespace felloe::sbom
