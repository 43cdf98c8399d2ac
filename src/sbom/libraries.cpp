#include "sbom/libraries.hpp"

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "base/file.hpp"
#include "linkage/format.hpp"
#include "sbom/packages.hpp"
#include "wheel/wheel.hpp"

namespace felloe::sbom {
namespace {

bool looks_bundled(const Library& library, const linkage::Format& format) {
  const bool has_hash = library.name != linkage::base_name(library.member);
  return glob_match_any({"*.libs/*", "*.dylibs/*"}, library.member) ||
         (has_hash && format.is_library_name(library.member));
}

Package declared_package(const DeclaredLibrary& declared, const Library& library) {
  Package package = declared.package;
  package.origin = "declared";
  if (package.name.empty()) package.name = library.name;
  for (const fs::path& file : declared.licence_files) {
    package.texts.push_back({file.filename(), read_file(file)});
  }
  if (package.licence.empty() && !package.texts.empty())
    package.licence = "See " + package.texts[0].name;
  return package;
}

}  // namespace

std::vector<Library> find_libraries(const wheel::Wheel& wheel, const SbomOptions& options) {
  std::map<std::string, fs::path> sources;
  for (const repair::Supplied& supplied : options.supplied) {
    if (!supplied.member.empty()) sources[supplied.member] = supplied.source;
  }
  std::vector<Library> libraries;
  for (const wheel::Member& member : wheel.members()) {
    const std::optional<Os> os = linkage::os_of_bytes(wheel.head(member.name));
    if (!os) continue;
    const linkage::Format& format = linkage::format_for(*os);
    Library library{member.name, format.original_name(linkage::base_name(member.name))};
    if (const auto source = sources.find(member.name); source != sources.end()) {
      // The source is read, since reading the member would apply its edits to a whole copy.
      library.source = source->second;
      if (format.is_binary(MappedFile(library.source).view())) libraries.push_back(library);
      continue;
    }
    if (!looks_bundled(library, format) && declaration_of(library, options) == nullptr) continue;
    const ByteView bytes = wheel.content(member.name);
    if (!format.is_binary(bytes)) continue;
    const std::optional<fs::path> original =
        within(member.name, [&] { return find_original(*os, bytes, library.name, options); });
    if (!original) continue;
    library.source = *original;
    libraries.push_back(library);
  }
  return libraries;
}

const DeclaredLibrary* declaration_of(const Library& library, const SbomOptions& options) {
  const auto found = std::ranges::find_if(options.declared, [&](const DeclaredLibrary& declared) {
    return glob_match_any(declared.files, library.member) ||
           glob_match_any(declared.files, library.name);
  });
  return found == options.declared.end() ? nullptr : &*found;
}

Package package_of(const Library& library, const SbomOptions& options) {
  if (const DeclaredLibrary* declared = declaration_of(library, options))
    return declared_package(*declared, library);
  if (library.source.empty()) return {library.name};
  if (auto package = conda_owner(library.source)) return *package;
  return system_owner(library.source, options.sysroot).value_or(Package{library.name});
}

std::vector<Package> parts_of(const Library& library, const SbomOptions& options) {
  const DeclaredLibrary* whole = declaration_of(library, options);
  std::vector<Package> parts;
  for (const DeclaredLibrary& declared : options.declared) {
    if (whole != nullptr && &declared != whole && declared.files == whole->files)
      parts.push_back(declared_package(declared, library));
  }
  return parts;
}

}  // namespace felloe::sbom
