#include "environment/host.hpp"

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/log.hpp"
#include "base/os.hpp"
#include "base/process.hpp"
#include "environment/msvc.hpp"
#include "environment/shell.hpp"
#include "environment/variant.hpp"
#include "recipe/values.hpp"
#include "store/cache.hpp"
#include "store/signature.hpp"

namespace felloe::environment {
namespace {

struct CompilerRole {
  std::string variable;
  Language language;
  std::string gcc, clang;  // its name in each family
  Strings names;           // all that a build system may call it by
};

std::vector<CompilerRole> compiler_roles() {
  const std::string debian = host_architecture() + "-linux-gnu-";
  return {{"CC", Language::c, "gcc", "clang", {"cc", "gcc", "clang", debian + "gcc"}},
          {"CXX", Language::cxx, "g++", "clang++", {"c++", "g++", "clang++", debian + "g++"}},
          {"FC", Language::fortran, "gfortran", "", {"gfortran"}}};
}

// ccache's own stand-ins would call the wrappers again.
std::optional<fs::path> find_compiler(const std::string& name, const Variables& variables) {
  for (const fs::path& folder : folders_in(variables, "PATH")) {
    const auto found = find_program(name, folder);
    if (found && fs::canonical(*found).filename() != "ccache") return found;
  }
  return std::nullopt;
}

void choose_compiler(const std::string& wanted, const CompilerRole& role, Variables& variables) {
  const recipe::Compiler compiler = recipe::parse_compiler(wanted);
  const std::string name = compiler.family == "gcc" ? role.gcc : role.clang;
  if (name.empty()) return;
  for (const std::string& candidate : {name + "-" + compiler.major, name}) {
    const auto found = find_compiler(candidate, variables);
    if (!found) continue;
    const Strings version = split(trim(capture({{*found, "-dumpversion"}, variables})), ".");
    if (!compiler.major.empty() && (version.empty() || version[0] != compiler.major)) continue;
    variables[role.variable] = *found;
    return;
  }
  if (role.language == Language::c) fail("the compiler {} is not on PATH", wanted);
}

Variables load_modules(const Request& request, Variables variables) {
  const recipe::Environment& settings = request.build.environment;
  const auto lmod = find_lmod();
  if (!lmod) throw Error("Lmod was not found", "install it, or set LMOD_PKG to its folder");
  variables.merge(passed_variables({"MODULEPATH", "MODULEPATH_ROOT", "MODULERCFILE", "LMOD_*",
                                    "_ModuleTable*", "LOADEDMODULES", "_LMFILES_", "__LMOD_*"}));
  // What the user's shell has loaded is no part of the recipe.
  std::string script = fmt::format(". {}\nmodule -q purge\n", shell_quote(lmod->string()));
  for (auto folder = settings.module_path.rbegin(); folder != settings.module_path.rend();
       ++folder) {
    script +=
        fmt::format("module use {} &&\n",
                    shell_quote((request.recipe_folder / replace_all(*folder, "{recipe}", "."))
                                    .lexically_normal()
                                    .string()));
  }
  for (const std::string& module : split_words(join(settings.modules, " ")))
    script += fmt::format("module load {} &&\n", shell_quote(module));
  log_stage("loading modules");
  return source_script(script + "true", variables, request.work, request.work,
                       "loading " + join(settings.modules, ", "));
}

// "3.13t" and the interpreter behind any shim or virtual environment.
std::optional<std::pair<std::string, fs::path>> ask_python(const fs::path& program,
                                                           const Variables& variables) {
  const std::string code =
      "import os, sys\nassert sys.implementation.name == 'cpython'\n"
      "free = 't' in getattr(sys, 'abiflags', '') or 'free-threading' in sys.version\n"
      "print('%d.%d' % sys.version_info[:2] + 't' * free, "
      "os.path.realpath(sys.executable))";
  const auto [exit, answer, talk] =
      run_captured({{program, "-I", "-X", "utf8", "-c", code}, variables});
  const auto parts = split_once(trim(answer), " ");
  if (!exit.ok() || !parts) return std::nullopt;
  return std::pair{std::string(parts->first), fs::path(parts->second)};
}

std::pair<std::string, fs::path> ask_named_python(const Environment& environment,
                                                  const std::string& name) {
  const auto program =
      environment.find(contains(name, "/") ? environment.path(name).string() : name);
  const auto answer = program ? ask_python(*program, environment.variables()) : std::nullopt;
  if (!answer)
    throw Error(fmt::format("there is no CPython that runs as {}", name),
                on_windows ? "set environment.python to one"
                           : "set environment.python to one, or to \"conda\"");
  return *answer;
}

}  // namespace

std::vector<fs::path> folders_in(const Variables& variables, const std::string& name) {
  std::vector<fs::path> folders;
  for (const std::string& entry :
       split(variables.contains(name) ? variables.at(name) : "", path_list_separator)) {
    if (fs::path(entry).is_absolute()) folders.emplace_back(entry);
  }
  return folders;
}

std::optional<fs::path> find_lmod() {
  const fs::path command = variable("LMOD_CMD").value_or("");
  for (const fs::path& folder :
       {fs::path(variable("LMOD_PKG").value_or("")), command.parent_path().parent_path(),
        fs::path(variable("MODULESHOME").value_or("")), fs::path("/usr/share/lmod/lmod"),
        fs::path("/opt/apps/lmod/lmod")}) {
    if (folder.is_absolute() && fs::exists(folder / "init/bash")) return folder / "init/bash";
  }
  return std::nullopt;
}

Variables host_variables(const Request& request) {
  const std::string& kind = request.build.environment.kind;
  if (kind == "container") {
    Variables variables = current_variables();
    if (!variable("HOME") || variables["HOME"] == "/") variables["HOME"] = request.work / "home";
    return variables;
  }
  Variables variables =
      passed_variables(split_words("PATH HOME USER LOGNAME LANG LC_ALL LC_CTYPE CC CXX FC AR LD "
                                   "CFLAGS CXXFLAGS CPPFLAGS FFLAGS LDFLAGS CPATH C_INCLUDE_PATH "
                                   "CPLUS_INCLUDE_PATH LIBRARY_PATH LD_LIBRARY_PATH "
                                   "PKG_CONFIG_PATH PKG_CONFIG_LIBDIR CMAKE_PREFIX_PATH CMAKE_ARGS "
                                   "CMAKE_GENERATOR CMAKE_TOOLCHAIN_FILE CUDA_HOME CUDA_PATH "
                                   "ROCM_PATH HIP_PATH JAVA_HOME CARGO_HOME RUSTUP_HOME "
                                   "PYENV_ROOT PYENV_VERSION NIX_*"));
  if (on_windows) variables.merge(windows_host_variables());
  return kind == "modules" ? load_modules(request, variables) : variables;
}

void wrap_host_compilers(const Request& request, Toolchain& toolchain, Variables& variables) {
  FolderContent content;
  Variables renamed;
  for (const CompilerRole& role : compiler_roles()) {
    const std::string& wanted = request.build.environment.compiler;
    if (!wanted.empty()) choose_compiler(wanted, role, variables);
    const auto wrap = [&](const std::string& name, const fs::path& compiler) {
      content.files["bin/" + name] =
          compiler_wrapper(compiler, variant_flags(request, toolchain, role.language),
                           wrapper_settings(request, toolchain));
    };
    for (const std::string& name : role.names) {
      if (const auto found = find_compiler(name, variables)) wrap(name, *found);
    }
    // Other makers' compilers do not take GCC's flags, and are left as they are.
    const fs::path named = variables.contains(role.variable) ? variables[role.variable] : "";
    if (!glob_match_any({"*gcc*", "*g++*", "*clang*", "*gfortran*", "cc", "c++"},
                        named.filename().string()))
      continue;
    if (const auto found =
            named.is_absolute() ? find_program(named) : find_compiler(named, variables);
        found && fs::canonical(*found).filename() != "ccache") {
      wrap(named.filename(), *found);
      renamed[role.variable] = named.filename();
    }
  }
  toolchain.wrappers = make_tool_folder(request.provisioner, "wrappers", content);
  tools::prepend_path(variables, "PATH", toolchain.wrappers / "bin");
  for (const auto& [name, value] : renamed) variables[name] = value;
}

std::optional<fs::path> find_host_python(const Environment& environment) {
  const recipe::Build& build = environment.build();
  if (!build.environment.python.empty()) {
    const auto [version, program] = ask_named_python(environment, build.environment.python);
    if (version != build.python)
      fail("environment.python: {} is Python {}, not {}", program, version, build.python);
    return program;
  }
  std::vector<fs::path> folders = folders_in(environment.variables(), "PATH");
  // Where the manylinux and musllinux images keep theirs.
  folders.insert(
      folders.begin(),
      fmt::format("/opt/python/{}-{}/bin", recipe::python_tag(recipe::python_number(build.python)),
                  recipe::python_tag(build.python)));
  for (const fs::path& folder : folders) {
    for (const std::string& name :
         {"python" + build.python, std::string("python3"), std::string("python")}) {
      const auto program = find_program(name, folder);
      const auto answer = program ? ask_python(*program, environment.variables()) : std::nullopt;
      if (answer && answer->first == build.python) return answer->second;
    }
  }
  return std::nullopt;
}

std::string own_python_version(const Environment& environment) {
  const std::string& named = environment.build().environment.python;
  const char* usual = on_windows ? "python" : "python3";
  return ask_named_python(environment, named.empty() ? usual : named).first;
}

Variables host_fingerprint(const Environment& environment) {
  const Variables& variables = environment.variables();
  Strings programs = split_words(
      "cc c++ gcc g++ clang clang++ gfortran as ld cmake ninja make meson bazel nvcc hipcc rustc "
      "swig python3");
  if (on_windows) extend(programs, {"cl", "link", "clang-cl", "lld-link", "python"});
  for (const CompilerRole& role : compiler_roles()) {
    if (variables.contains(role.variable))
      extend(programs, split_words(variables.at(role.variable)));
  }
  Variables signatures;
  for (const std::string& name : programs) {
    const auto found = contains(name, "/") ? find_program(name) : find_compiler(name, variables);
    // pyenv writes its stand-ins anew whenever a shell starts.
    const bool shim = found && found->parent_path().filename() == "shims";
    if (found && !is_inside(*found, cache_root()))
      signatures["program " + name] =
          shim ? store::content_digest(*found) : store::signature_of(*found);
  }
  for (const char* list :
       {"/var/lib/dpkg/status", "/var/lib/rpm/rpmdb.sqlite", "/var/lib/rpm/Packages",
        "/lib/apk/db/installed", "/usr/local/include"}) {
    if (fs::exists(list)) signatures[list] = store::signature_of(list);
  }
  for (const fs::path& file : folders_in(variables, "_LMFILES_"))
    signatures["module " + file.string()] = store::content_digest(file);
  return signatures;
}

}  // namespace felloe::environment
