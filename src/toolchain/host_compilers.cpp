#include "toolchain/host_compilers.hpp"

#include "base/error.hpp"
#include "base/process.hpp"
#include "sbom/sbom.hpp"
#include "toolchain/build_systems.hpp"
#include "toolchain/gcc_flags.hpp"
#include "tools/venv.hpp"
#include "wrapper/ccache.hpp"

namespace felloe::toolchain {
namespace {

struct CompilerRole {
  std::string variable;
  Language language;
  std::string gcc, clang;  // its name in each family, if the family has one
  Strings names;           // all that a build system may call it by
};

std::vector<CompilerRole> compiler_roles() {
  const std::string debian = host_architecture() + "-linux-gnu-";
  return {{"CC", Language::c, "gcc", "clang", {"cc", "gcc", "clang", debian + "gcc"}},
          {"CXX", Language::cxx, "g++", "clang++", {"c++", "g++", "clang++", debian + "g++"}},
          {"FC", Language::fortran, "gfortran", "", {"gfortran"}}};
}

bool is_ccache(const fs::path& program) {
  return fs::canonical(program).filename() == "ccache";
}

// Points the role's variable at the compiler that the recipe asks for. Only C must have one.
void select_compiler(const recipe::Compiler& wanted, const CompilerRole& role,
                     Variables& variables) {
  const std::string name = wanted.family == recipe::CompilerFamily::gcc ? role.gcc : role.clang;
  if (name.empty()) return;
  Strings candidates{name};
  if (wanted.major)
    candidates.insert(candidates.begin(), fmt::format("{}-{}", name, *wanted.major));
  for (const std::string& candidate : candidates) {
    const auto found = find_compiler(candidate, variables);
    if (!found) continue;
    const Strings version = split(trim(capture({{*found, "-dumpversion"}, variables})), ".");
    if (wanted.major && (version.empty() || version[0] != std::to_string(*wanted.major))) continue;
    variables[role.variable] = *found;
    return;
  }
  if (role.language == Language::c) fail("the compiler {} is not on PATH", wanted.name());
}

bool is_intel_compiler(const fs::path& named) {
  return has({"icx", "icpx", "ifx", "icc", "icpc", "ifort"}, named.filename().string());
}

// Intel's compilers do not take all of GCC's flags, so their wrapper adds none.
std::string intel_wrapper(const fs::path& compiler, const Settings& settings) {
  return compiler_wrapper(
      compiler, {}, {.driver = wrapper::Driver::intel, .portable = settings.target.is_portable()});
}

// The program that a variable such as CC names. Other makers' compilers read their arguments in
// ways of their own, so they are not found here and get no wrapper.
std::optional<fs::path> find_named_compiler(const fs::path& named, const Variables& variables) {
  if (!glob_match_any({"*gcc*", "*g++*", "*clang*", "*gfortran*", "cc", "c++"},
                      named.filename().string()) &&
      !is_intel_compiler(named))
    return std::nullopt;
  auto found = named.is_absolute() ? find_program(named) : find_compiler(named, variables);
  if (found && is_ccache(*found)) return std::nullopt;
  return found;
}

}  // namespace

std::optional<fs::path> find_compiler(const std::string& name, const Variables& variables) {
  for (const fs::path& folder : folders_in(variables, "PATH")) {
    auto found = find_program(name, folder);
    if (found && !is_ccache(*found)) return found;
  }
  return std::nullopt;
}

std::vector<sbom::Package> c_compiler_package(const JobVariables& variables) {
  const auto compiler = variables.find(variables.value_or("CC", "cc"));
  if (!compiler) return {};
  const std::string version =
      run_captured({{*compiler, "-dumpfullversion", "-dumpversion"}, variables.values()}).out;
  return {sbom::Package{
      .name = compiler->filename(), .version = std::string(trim(version)), .origin = "declared"}};
}

void HostCompilers::configure(const Request& request, const Installation&,
                              Variables& variables) const {
  add_make_variables(request, variables);
  wrapper::leave_ccache_to_wrappers(variables);
}

std::string HostCompilers::cmake_lines(const Request& request, const Installation&) const {
  return cmake_keep_symbols(request.settings.code);
}

void HostCompilers::activate(const Request& request, Installation& installation,
                             JobVariables& variables) {
  const Settings& settings = request.settings;
  const wrapper::Settings wrapping{
      .ccache = installation.ccache,
      .keep_symbols = settings.code.debug_info != recipe::DebugInfo::none,
      .portable = settings.target.is_portable()};
  Variables& values = variables.values();
  FolderContent content;
  for (const CompilerRole& role : compiler_roles()) {
    if (settings.environment.compiler)
      select_compiler(*settings.environment.compiler, role, values);
    Flags flags = elf_flags(settings.code, settings.target.arch, role.language);
    add_elf_folders(installation, role.language, flags);
    add_neighbour_flags(request.provisioner, flags);
    if (role.language == Language::cxx) installation.cxx_flags = flags.first;
    for (const std::string& name : role.names) {
      if (const auto found = find_compiler(name, values))
        content.files["bin/" + name] = compiler_wrapper(*found, flags, wrapping);
    }
    const fs::path named = variables.value_or(role.variable, "");
    if (const auto found = find_named_compiler(named, values)) {
      const std::string name = named.filename();
      content.files["bin/" + name] = is_intel_compiler(named)
                                         ? intel_wrapper(*found, settings)
                                         : compiler_wrapper(*found, flags, wrapping);
      values[role.variable] = name;  // with no folder, so that PATH leads to the wrapper
    }
  }
  installation.wrappers = make_tool_folder(request.provisioner, "wrappers", content);
  tools::prepend_path(values, "PATH", installation.wrappers / "bin");
}

std::vector<sbom::Package> HostCompilers::packages(const Installation&,
                                                   const JobVariables& variables) const {
  return c_compiler_package(variables);
}

}  // namespace felloe::toolchain
