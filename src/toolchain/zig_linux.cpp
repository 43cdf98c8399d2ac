#include "toolchain/zig_linux.hpp"

#include "base/log.hpp"
#include "linkage/elf/format.hpp"
#include "toolchain/build_systems.hpp"
#include "toolchain/conda_packages.hpp"
#include "toolchain/cross_python.hpp"
#include "toolchain/llvm_cross.hpp"
#include "toolchain/zig_openmp.hpp"

namespace felloe::toolchain {
namespace {

std::string meson_cross_text(Arch arch, bool runs_programs) {
  static const std::map<Arch, std::string> families{
      {Arch::i686, "x86"}, {Arch::armv7l, "arm"}, {Arch::ppc64le, "ppc64"}};
  return fmt::format(
      "[binaries]\nc = 'clang'\ncpp = 'clang++'\nar = 'ar'\nstrip = 'strip'\n"
      "pkg-config = 'pkg-config'\ncmake = 'cmake'\n[properties]\nneeds_exe_wrapper = {}\n"
      "[host_machine]\nsystem = 'linux'\ncpu_family = '{}'\ncpu = '{}'\nendian = '{}'\n",
      !runs_programs, families.contains(arch) ? families.at(arch) : name_of(arch), arch,
      arch == Arch::s390x ? "big" : "little");
}

// A recipe's packages are mostly for its other platforms, so they are no reason to refuse this one.
void add_packages(const Request& request, const ZigSysroot& sysroot, const fs::path& llvm,
                  Installation& installation, Variables& variables) {
  const Target& target = request.settings.target;
  for (const std::string& package : request.settings.environment.packages) {
    if (!is_openmp_package(package)) {
      log_line(fmt::format("conda-forge has no packages for {}, so {} is left out", target.tag(),
                           package));
      continue;
    }
    const fs::path tools =
        request.provisioner.prefix({"openmp-tools", {"cmake", "ninja", "python"}});
    const fs::path prefix = make_openmp(request.provisioner, target, sysroot, llvm, tools);
    installation.include_folders.push_back(prefix / "include");
    installation.library_folders.push_back(prefix / "lib");
    add_prefix(variables, prefix);
  }
}

Flags zig_flags(const Request& request, const Installation& installation, const ZigSysroot& sysroot,
                Language language) {
  const Settings& settings = request.settings;
  Flags flags = elf_flags(settings.code, settings.target.arch, language);
  if (language == Language::cxx) extend(flags.first, sysroot.cxx_flags);
  // These headers go first, since a backend may name those of the Python that it runs on.
  if (settings.python) flags.first.push_back("-I" + portable_python_headers(request).string());
  add_elf_folders(installation, language, flags);
  add_neighbour_flags(request.provisioner, flags);
  // GNU's linker allows a version script to name symbols that do not exist.
  flags.link_first.insert(flags.link_first.begin(), {"-fuse-ld=lld", "-Wl,--undefined-version"});
  flags.link_last.emplace_back(
      "-Wl,--exclude-libs,libcxx.a,--exclude-libs,libc++abi.a,--gc-sections");
  // Most machines lack musl's loader, and a build runs its own checks and generators.
  if (sysroot.runs_programs) flags.self_contained_first = {"-static"};
  add_clang_target(sysroot.flags, language, flags);
  return flags;
}

}  // namespace

Strings ZigLinux::conda_specifications(const Settings& settings) const {
  Strings specs = llvm_request(settings).specs;
  extend(specs, zig_request().specs);
  return specs;
}

ZigLinux::Wrappers ZigLinux::install_compilers(const Request& request, Installation& installation,
                                               Variables& variables) {
  const Target& target = request.settings.target;
  const fs::path llvm = request.provisioner.prefix(llvm_request(request.settings));
  const fs::path zig = request.provisioner.prefix(zig_request());
  const ZigSysroot sysroot = make_zig_sysroot(request.provisioner, target, llvm, zig);
  installation.conda_prefixes.insert(installation.conda_prefixes.end(), {llvm, zig});
  variables["CMAKE_PREFIX_PATH"] = (sysroot.folder / "usr").string();
  variables["PKG_CONFIG_LIBDIR"] = (sysroot.folder / "usr/lib/pkgconfig").string();
  add_packages(request, sysroot, llvm, installation, variables);
  if (!sysroot.runs_programs) add_autoconf_variables(sysroot.triple, variables);
  variables.insert({{"CC", "clang"},
                    {"CXX", "clang++"},
                    {"LDSHARED", "clang -shared"},
                    {"LDCXXSHARED", "clang++ -shared"}});

  FolderContent content;
  for (const Language language : {Language::c, Language::cxx}) {
    content.files[language == Language::c ? "bin/clang" : "bin/clang++"] =
        compiler_wrapper(llvm / "bin/clang", zig_flags(request, installation, sysroot, language),
                         wrapper_settings(request, installation));
  }
  add_llvm_links(llvm, content);
  content.links["bin/ld"] = llvm / "bin/ld.lld";
  // Bytes 18 and 19 of an ELF file name its processor.
  const std::string is_foreign = R"(cmp -s -n 4 "$1" /bin/sh && ! cmp -s -i 18 -n 2 "$1" /bin/sh)";
  return {content, Cross{meson_cross_text(target.arch, sysroot.runs_programs),
                         refusing_emulator(is_foreign, target)}};
}

std::string ZigLinux::cross_cmake_lines(const Request& request, const Installation&) const {
  return cmake_set("CMAKE_SYSTEM_NAME", {"Linux"}) +
         cmake_set("CMAKE_SYSTEM_PROCESSOR", {name_of(request.settings.target.arch)});
}

void ZigLinux::describe_target_python(const Request& request, Variables& variables) const {
  const TargetMachine machine = linux_machine(request.settings.target, python_of(request.settings));
  describe_cross_python(request, machine, portable_python_headers(request), variables);
}

void ZigLinux::adapt_requirements(const Request&, const tools::Venv& venv) const {
  make_numpy_headers_portable(venv);
}

// Python has the same functions on every Linux.
std::optional<Strings> ZigLinux::python_exports(const Request& request) const {
  const Interpreter& python = python_of(request.settings);
  if (python.is_pypy()) return std::nullopt;
  const fs::path program =
      linux_python(request.provisioner, python, request.settings.target, host_arch());
  return linkage::elf_format().read_exports(MappedFile(program).view());
}

}  // namespace felloe::toolchain
