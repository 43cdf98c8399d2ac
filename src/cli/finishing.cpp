#include "cli/finishing.hpp"

#include "base/system.hpp"
#include "linkage/format.hpp"
#include "provenance/signing.hpp"
#include "wheel/wheel.hpp"

namespace felloe::cli {

void SymbolFlags::add_options(std::vector<Option>& options) {
  options.push_back({"--source-map", &source_maps_, "RECORDED=DIR",
                     "Sources that the binaries record under RECORDED are in DIR"});
  options.push_back({"--no-sources", &no_sources_, "", "Put no source file into the symbol tree"});
  options.push_back({"--objcopy", &objcopy_, "PATH", "The objcopy to run", false, "OBJCOPY"});
  options.push_back(
      {"--pdb", &pdbs_, "GLOB", "Windows: PDBs, or folders of them, outside the wheel"});
  options.push_back({"--upload-command", &upload_, "COMMAND",
                     "Windows: run this for each PDB, with {pdb}, {name} and {key}"});
  options.push_back({"--source-url", &source_url_, "URL",
                     "Windows: where debuggers fetch sources, with {commit} and {path}"});
}

std::vector<symbols::SourceFolder> SymbolFlags::source_folders() const {
  if (no_sources_) return {};
  std::vector<symbols::SourceFolder> folders;
  for (const std::string& text : source_maps_) {
    const auto pair = split_once(text, "=");
    if (!pair || !glob_match_any({"/*", "[A-Za-z]:*"}, pair->first) ||
        !fs::is_directory(pair->second)) {
      throw Error(fmt::format("--source-map cannot be {}", text),
                  "give an absolute prefix and a folder that exists, as in /src=.",
                  ExitCode::usage);
    }
    folders.push_back({std::string(pair->first), fs::absolute(pair->second)});
  }
  folders.push_back({"/", "/"});
  return folders;
}

std::unique_ptr<symbols::SymbolFiler> SymbolFlags::make_filer(const wheel::Wheel& wheel,
                                                              const fs::path& store,
                                                              const Strings& ignore) const {
  const symbols::DebugFormat& format = symbols::debug_format(linkage::os_of_wheel(wheel.name()));
  if (store.empty() && !(uploads() && format.can_upload())) return nullptr;
  return format.make_filer(
      {.store = store,
       .ignore = ignore,
       .sources = source_folders(),
       .objcopy = contains(objcopy_, "/") ? fs::absolute(objcopy_).string() : objcopy_,
       .pdbs = pdbs_,
       .source_url = source_url_,
       .upload_command = upload_});
}

void SbomFlags::add_options(std::vector<Option>& options) {
  options.push_back(
      {"--declare", &declared_, "files=GLOB;KEY=VALUE...",
       "Describe libraries: name, version, license, license-file, url, purl, supplier"});
  options.push_back({"--tool", &tools_, "NAME=VERSION", "List a tool that built the wheel"});
  options.push_back({"--conda-prefix", &prefixes_, "DIR",
                     "A conda environment that built the wheel; its compilers are listed"});
}

sbom::SbomOptions SbomFlags::options() const {
  sbom::SbomOptions options;
  for (const std::string& text : declared_) {
    options.declared.push_back(sbom::parse_declared_library(text, "."));
  }
  for (const std::string& text : tools_) {
    const auto pair = split_once(text, "=");
    if (!pair) throw Error("--tool takes NAME=VERSION, not " + text, {}, ExitCode::usage);
    options.toolchain.push_back({std::string(pair->first), std::string(pair->second)});
  }
  const Strings tools{"gcc_impl_*", "gxx_impl_*", "gfortran_impl_*", "binutils_impl_*", "sysroot_*",
                      "clang",      "rust",       "cuda-nvcc-tools", "python"};
  for (const std::string& prefix : prefixes_) {
    if (!fs::is_directory(fs::path(prefix) / "conda-meta"))
      fail("{} is no conda environment", prefix);
    options.conda_prefixes.emplace_back(prefix);
    for (const auto& tool : sbom::conda_packages(prefix, tools)) options.toolchain.push_back(tool);
  }
  if (const auto active = variable("CONDA_PREFIX")) options.conda_prefixes.emplace_back(*active);
  return options;
}

fs::path write_wheel(const wheel::Wheel& wheel, const fs::path& folder,
                     const wheel::WriteOptions& options) {
  fs::path written = wheel.write(folder, options);
  provenance::remove_outdated_statements(written);
  return written;
}

void WrittenWheels::claim(const wheel::Wheel& wheel) {
  const std::string name = wheel.name().file_name();
  if (has(names_, name)) fail("{} would replace {}, which was just written", wheel.path(), name);
  names_.push_back(name);
}

}  // namespace felloe::cli
