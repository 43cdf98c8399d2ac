#include "toolchain/conda_gcc.hpp"

#include "base/error.hpp"
#include "base/file.hpp"
#include "recipe/toolchain_table.hpp"
#include "toolchain/build_systems.hpp"
#include "toolchain/conda_clang.hpp"
#include "toolchain/conda_packages.hpp"
#include "toolchain/cross_python.hpp"
#include "toolchain/cuda.hpp"
#include "toolchain/cxx_runtime.hpp"
#include "tools/venv.hpp"

namespace felloe::toolchain {
namespace {

using recipe::CpuLevel;

bool marks_cpu_level(const recipe::CodeOptions& code) {
  return code.cpu_level == CpuLevel::v2 || code.cpu_level == CpuLevel::v3 ||
         code.cpu_level == CpuLevel::v4;
}

bool uses_clang(const Settings& settings) {
  const std::optional<recipe::Compiler>& compiler = settings.environment.compiler;
  return compiler && compiler->family == recipe::CompilerFamily::clang;
}

tools::CondaRequest gcc_request(const Settings& settings, bool with_fortran) {
  const std::optional<recipe::Compiler>& compiler = settings.environment.compiler;
  if (!compiler || !compiler->major) fail("no version of GCC has been chosen");
  const unsigned major =
      uses_clang(settings) ? recipe::toolchain_table().default_gcc : *compiler->major;
  const std::string subdir = linux_subdir(settings.target.arch);
  const std::string glibc = conda_glibc(settings.target).text();
  Strings specs{fmt::format("gxx_impl_{}={}", subdir, major),
                fmt::format("sysroot_{}={}", subdir, glibc)};
  if (with_fortran) specs.push_back(fmt::format("gfortran_impl_{}={}", subdir, major));
  return {"gcc", specs, glibc};
}

tools::PinTable locked_pins(tools::Provisioner& provisioner) {
  const fs::path& file = provisioner.pins().sources().lock_file;
  if (file.empty()) return {};
  return tools::read_lock(file);
}

// The policy whose C++ runtime the build links against.
linkage::Policy runtime_policy(const Target& target) {
  return linkage::policy_for(
      fmt::format("manylinux_{}_{}", conda_glibc(target).text("_"), target.arch));
}

void install_packages(const Request& request, Installation& installation, Variables& variables) {
  const tools::CondaRequest wanted = linux_packages_request(request.settings);
  if (wanted.specs.empty()) return;
  installation.packages = request.provisioner.prefix(wanted);
  installation.conda_prefixes.push_back(installation.packages);
  const fs::path cuda = cuda_target_folder(installation.packages, request.settings.target.arch);
  for (const fs::path& prefix : {installation.packages, cuda}) {
    if (fs::exists(prefix / "include")) installation.include_folders.push_back(prefix / "include");
    if (fs::exists(prefix / "lib")) installation.library_folders.push_back(prefix / "lib");
  }
  add_prefix(variables, installation.packages);
}

std::string meson_cross_text(Arch arch) {
  return fmt::format(
      "[binaries]\nc = 'gcc'\ncpp = 'g++'\nfortran = 'gfortran'\nar = 'ar'\nstrip = 'strip'\n"
      "pkg-config = 'pkg-config'\ncmake = 'cmake'\nexe_wrapper = 'emulate'\n"
      "[properties]\nneeds_exe_wrapper = true\nskip_sanity_check = true\n"
      "[host_machine]\nsystem = 'linux'\ncpu_family = '{0}'\ncpu = '{0}'\nendian = 'little'\n",
      arch);
}

std::string qemu_script(const fs::path& qemu, const fs::path& sysroot) {
  return fmt::format("#!/bin/sh\nexec {} \"$@\"\n", quote_words({qemu, "-L", sysroot}));
}

}  // namespace

GccChoice choose_gcc(const Settings& settings, const tools::PinTable& locked) {
  const std::optional<bool> wanted = settings.environment.fortran;
  const tools::CondaRequest plain = gcc_request(settings, false);
  const tools::CondaRequest with_fortran = gcc_request(settings, true);
  const bool only_fortran_is_locked = !locked.contains(tools::request_text(plain)) &&
                                      locked.contains(tools::request_text(with_fortran));
  if (wanted.value_or(false) || only_fortran_is_locked)
    return {with_fortran, wanted.value_or(true)};
  return {plain, false};
}

tools::CondaRequest linux_packages_request(const Settings& settings) {
  tools::CondaRequest request{"packages", settings.environment.packages,
                              conda_glibc(settings.target).text(),
                              linux_subdir(settings.target.arch)};
  if (settings.accelerator.kind == AcceleratorKind::cuda) add_cuda_packages(settings, request);
  return request;
}

Flags conda_gcc_flags(const Settings& settings, Language language) {
  recipe::CodeOptions code = settings.code;
  // The libstdc++ of manylinux2014 has only the old string ABI.
  if (!code.cxx11_abi && settings.target.oldest_glibc() == Series{2, 17}) code.cxx11_abi = false;
  Flags flags = elf_flags(code, settings.target.arch, language);
  // With this mark a new loader refuses the library on an older CPU, where it would crash.
  if (marks_cpu_level(code)) flags.library_first.push_back("-Wl,-z," + name_of(*code.cpu_level));
  return flags;
}

fs::path cross_python_folder(const Request& request) {
  return request.work / "cross-python";
}

Strings CondaGcc::conda_specifications(const Settings& settings) const {
  Strings specs = choose_gcc(settings, {}).request.specs;
  if (uses_clang(settings)) extend(specs, clang_request(*settings.environment.compiler).specs);
  extend(specs, linux_packages_request(settings).specs);
  return specs;
}

CondaGcc::Wrappers CondaGcc::install_compilers(const Request& request, Installation& installation,
                                               Variables& variables) {
  const Settings& settings = request.settings;
  const Arch arch = settings.target.arch;
  const GccChoice choice = choose_gcc(settings, locked_pins(request.provisioner));
  const fs::path gcc = request.provisioner.prefix(choice.request);
  const fs::path sysroot = sysroot_in(gcc, arch);
  const std::string name_start = linux_triple(arch) + "-";
  const std::string path_start = gcc / "bin" / name_start;
  const CxxRuntime runtime =
      make_cxx_runtime(request.provisioner, path_start, runtime_policy(settings.target));

  installation.conda_prefixes.push_back(gcc);
  installation.cxx_runtime = runtime;
  installation.library_folders.push_back(runtime.shared_libraries);
  installation.cxx_flags = conda_gcc_flags(settings, Language::cxx).first;
  variables["CMAKE_PREFIX_PATH"] = sysroot / "usr";
  variables["CMAKE_LIBRARY_PATH"] = runtime.link_folder;
  variables["PKG_CONFIG_LIBDIR"] = sysroot / "usr/lib64/pkgconfig";
  install_packages(request, installation, variables);

  FolderContent content;
  std::optional<LinuxClang> clang;
  if (uses_clang(settings)) clang.emplace(request, gcc, installation).add_links(content);
  const auto wrap = [&](const std::string& name, const std::string& alias, Language language) {
    Flags flags = conda_gcc_flags(settings, language);
    // The packages' C++ libraries use more of libstdc++ than the stub has. A program runs with the
    // newest one during the build, and the repair supplies the rest.
    if (!installation.packages.empty())
      flags.program_last.emplace_back("-Wl,--allow-shlib-undefined");
    add_elf_folders(installation, language, flags);
    add_neighbour_flags(request.provisioner, flags);
    fs::path program = path_start + name;
    if (clang && language != Language::fortran) {
      program = clang->program();
      clang->add_target(language, flags);
      LinuxClang::arrange_lto(marks_cpu_level(settings.code), flags);
    } else {
      flags.link_first.push_back("-specs=" + runtime.specs.string());
    }
    flags.link_first.push_back("-L" + runtime.link_folder.string());
    extend(flags.link_last, {"-Wl,--exclude-libs,libnonshared.a", "-Wl,--gc-sections"});
    content.files["bin/" + name] =
        compiler_wrapper(program, flags, wrapper_settings(request, installation));
    content.links["bin/" + alias] = name;
    content.links["bin/" + name_start + name] = name;
  };
  wrap("gcc", "cc", Language::c);
  wrap("g++", "c++", Language::cxx);
  if (choice.offers_fortran) {
    wrap("gfortran", "f95", Language::fortran);
    variables["FC"] = "gfortran";
  }
  for (const std::string& name : split_words("ar as ld nm ranlib strip objcopy objdump readelf "
                                             "size strings cpp gcov gcc-ar gcc-nm gcc-ranlib")) {
    content.links["bin/" + name] = path_start + name;
  }
  if (arch == host_arch()) return {content, std::nullopt};
  const fs::path qemu = conda_qemu(request.provisioner, arch);
  return {content, Cross{meson_cross_text(arch), qemu_script(qemu, sysroot)}};
}

std::string CondaGcc::cross_cmake_lines(const Request& request, const Installation&) const {
  return cmake_set("CMAKE_SYSTEM_NAME", {"Linux"}) +
         cmake_set("CMAKE_SYSTEM_PROCESSOR", {name_of(request.settings.target.arch)});
}

// sysconfig reads its facts from a module that these variables name, so it gets the target's.
void CondaGcc::describe_target_python(const Request& request, Variables& variables) const {
  const Target& target = request.settings.target;
  if (target.arch == host_arch()) return;
  const Interpreter& python = python_of(request.settings);
  if (python.is_pypy()) {
    describe_cross_python(request, linux_machine(target, python), portable_python_headers(request),
                          variables);
    return;
  }
  const fs::path prefix = request.provisioner.prefix(python_request(python, target, target.arch));
  const std::string module = fmt::format("_sysconfigdata_{}_linux_{}-linux-gnu",
                                         python.free_threaded ? "t" : "", target.arch);
  const fs::path folder = cross_python_folder(request);
  write_file(folder / (module + ".py"),
             read_file(prefix / "lib" / ("python" + python.name()) / (module + ".py")));
  variables["_PYTHON_HOST_PLATFORM"] = "linux-" + name_of(target.arch);
  variables["_PYTHON_SYSCONFIGDATA_NAME"] = module;
  tools::prepend_path(variables, "PYTHONPATH", folder);
}

}  // namespace felloe::toolchain
