#include "jobs/finish_libraries.hpp"

#include <algorithm>

#include "base/paged.hpp"
#include "linkage/binary.hpp"
#include "sbom/packages.hpp"
#include "scan/rules.hpp"
#include "toolchain/elf_cxx_supplement.hpp"
#include "toolchain/elf_locator.hpp"
#include "wheel/wheel.hpp"

namespace felloe::jobs {

namespace {

constexpr std::string_view supplement_name = "libfelloe_cxx.so";
constexpr std::string_view locator_name = "libfelloe_paths.so";

// With no slash at the end. Throws unless it stays below the folder that it counts from.
std::string inner_path(std::string_view text, const std::string& entry) {
  std::string path = fs::path(std::string(text)).lexically_normal().generic_string();
  if (path.ends_with('/')) path.pop_back();
  if (path.empty() || path.starts_with('/') || path == "." || split(path, "/").front() == "..") {
    throw Error(fmt::format("repair.data: {} is not a relative path", entry),
                "name it from the top of the conda prefix, as in share/proj", ExitCode::usage);
  }
  return path;
}

// Each section is searched alone, since the zeros that follow one are no installer's padding. The
// loader's strings are left out, as the repair writes those anew.
repair::PrefixPaths plan_data_sections(const linkage::Binary& library, const fs::path& prefix,
                                       const std::vector<repair::BundledData>& data) {
  const bool is_cxx = has(library.needed(), "libstdc++.so.6");
  const auto padding = is_cxx ? repair::Padding::slashes : repair::Padding::nuls;
  repair::PrefixPaths all;
  for (const linkage::Section& section : library.sections()) {
    if (!library.bytes.contains(section.offset, section.size) ||
        section.kind == linkage::Section::Kind::machine_code ||
        section.kind == linkage::Section::Kind::gpu_code ||
        has({".dynstr", ".interp"}, section.name))
      continue;
    repair::PrefixPaths paths = repair::plan_prefix_paths(
        library.bytes.sub(section.offset, section.size), prefix, data, padding);
    for (repair::PrefixString& string : paths.strings) {
      string.offset += section.offset;
      all.strings.push_back(std::move(string));
    }
    all.lost.insert(all.lost.end(), paths.lost.begin(), paths.lost.end());
    extend(all.used_data, paths.used_data);
  }
  return all;
}

}  // namespace

LibraryAdapter::LibraryAdapter(const FinishJob::Spec& spec, wheel::Wheel& wheel,
                               const environment::Environment& environment,
                               const Resources& resources, repair::RepairOptions& options)
    : wheel_(wheel),
      environment_(environment),
      installation_(environment.toolchains().installation()),
      resources_(resources),
      folder_(resources.workspace.folder() / "adapted") {
  include_data(spec.repair.data, wheel.name().distribution + options.folder_suffix,
               options.include);
  options.make_companions = [this](const std::vector<const linkage::Binary*>& binaries) {
    return make_companions(binaries);
  };
  options.prepare_library = [this](const fs::path& library) { return with_new_paths(library); };
}

void LibraryAdapter::include_data(const Strings& entries, const std::string& libraries_folder,
                                  Strings& include) {
  for (const std::string& entry : entries) {
    const auto parts = split_once(entry, "=");
    const std::string path = inner_path(parts ? parts->first : entry, entry);
    std::string member = fmt::format("{}/{}", libraries_folder, path);
    if (parts) member = inner_path(parts->second, entry);
    if (parts && entry.ends_with('/')) member += "/" + fs::path(path).filename().string();

    const fs::path source = installation_.packages / path;
    if (installation_.packages.empty() || !fs::exists(source)) {
      throw Error(fmt::format("repair.data: no package of environment.packages has {}", path),
                  "add the package that has it; repair.include bundles files from elsewhere");
    }
    include.push_back(fmt::format("{}={}", source, member));
    data_.push_back({path, fs::path(member).lexically_relative(libraries_folder).generic_string()});
  }
}

bool LibraryAdapter::may_install() const {
  return toolchain::may_need_supplement(installation_);
}

std::vector<linkage::Companion> LibraryAdapter::make_companions(
    const std::vector<const linkage::Binary*>& all) {
  std::vector<linkage::Companion> companions;
  if (installation_.cxx_runtime && environment_.settings().target.is_portable()) {
    toolchain::CxxSupplement supplement = toolchain::make_cxx_supplement(
        resources_.provisioner, *installation_.cxx_runtime, all, folder_ / supplement_name);
    companions = std::move(supplement.companions);
    archive_prefix_ = supplement.archive_prefix;
  }
  for (const linkage::Binary* binary : all) plan_paths(*binary, companions);
  return companions;
}

// The build, or its own repair command, may have copied a package's library into the wheel.
bool LibraryAdapter::may_come_from(const linkage::Binary& library, const fs::path& prefix) const {
  if (!library.file.empty()) return is_inside(library.file, fs::canonical(prefix));
  return prefix == installation_.packages && wheel_.location(library.member).in_site_packages();
}

void LibraryAdapter::plan_paths(const linkage::Binary& library,
                                std::vector<linkage::Companion>& companions) {
  const std::vector<fs::path>& prefixes = installation_.conda_prefixes;
  const auto prefix = std::ranges::find_if(
      prefixes, [&](const fs::path& each) { return may_come_from(library, each); });
  if (prefix == prefixes.end()) return;

  // The cache may lie behind a link, which an installer may or may not follow.
  const fs::path real = fs::canonical(*prefix);
  repair::PrefixPaths paths = plan_data_sections(library, real, data_);
  if (paths.strings.empty() && real != *prefix) paths = plan_data_sections(library, *prefix, data_);
  PagedView{library.bytes, library.mapping.has_value()}.release(library.bytes);
  if (paths.strings.empty()) return;

  const fs::path locator = folder_ / unique_name() / locator_name;
  if (toolchain::make_locator({{"cc"}, environment_.variables()}, library.bytes, paths, locator))
    companions.push_back({&library, locator});
  if (library.file.empty()) {
    member_paths_.emplace(library.member, std::move(paths));
  } else {
    paths_.emplace(library.file, std::move(paths));
  }
}

// The copy is made before the library is hashed, so its name in the wheel does not depend on where
// the cache is either.
fs::path LibraryAdapter::with_new_paths(const fs::path& library) const {
  const auto paths = paths_.find(library);
  if (paths == paths_.end()) return library;
  fs::path path = folder_ / unique_name() / library.filename();
  const MappedFile original(library);
  const Edit edit = paths->second.edit();
  AtomicFile copy(path, 0755);
  for (const ByteView piece : edited_pieces(original.view(), edit)) copy.write(piece);
  copy.commit();
  return path;
}

scan::Findings LibraryAdapter::finish(const repair::RepairResult& repaired) {
  for (const auto& [member, paths] : member_paths_) wheel_.patch(member, paths.edit());
  for (const repair::Supplied& library : repaired.supplied) {
    if (const auto paths = paths_.find(library.source); paths != paths_.end())
      member_paths_.emplace(library.member, paths->second);
  }

  scan::Findings findings;
  Strings used;
  for (const auto& [member, paths] : member_paths_) {
    extend(used, paths.used_data);
    for (const repair::LostData& data : paths.lost) {
      scan::FindingCollector(findings, member)
          .add("FE7010",
               fmt::format("it reads {0} of its conda prefix, and now looks for {1}, which a user "
                           "may lack; repair.data = [\"{0}\"] bundles it",
                           data.path, data.system),
               data.path);
    }
  }
  for (const repair::BundledData& data : data_) {
    if (has(used, data.path)) continue;
    throw Error(
        fmt::format("repair.data: no bundled library has a path that leads to {}", data.path),
        fmt::format("to bundle it all the same, add \"{{packages}}/{}=TARGET\" to "
                    "repair.include",
                    data.path));
  }
  return findings;
}

std::vector<sbom::DeclaredLibrary> LibraryAdapter::made_libraries() const {
  const sbom::Package felloe{.name = "felloe", .licence = "Apache-2.0"};
  std::vector<sbom::DeclaredLibrary> made;
  for (const std::string_view name : {locator_name, supplement_name})
    made.push_back({.files = {std::string(name)}, .package = felloe, .is_optional = true});
  if (archive_prefix_.empty() || !installation_.cxx_runtime) return made;
  sbom::Package& package = made.back().package;
  package = sbom::conda_owner(toolchain::cxx_archive_in(archive_prefix_)).value_or(felloe);
  // The licence's text comes with the shared libstdc++, and not with the archive.
  const fs::path shared = installation_.cxx_runtime->shared_libraries / "libstdc++.so.6";
  if (const auto owner = sbom::conda_owner(fs::canonical(shared))) package.texts = owner->texts;
  return made;
}

}  // namespace felloe::jobs
