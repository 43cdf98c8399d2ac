#include "toolchain/zig_openmp.hpp"

#include "base/error.hpp"
#include "base/log.hpp"
#include "recipe/toolchain_table.hpp"
#include "store/blobs.hpp"
#include "store/cache.hpp"
#include "toolchain/wrappers.hpp"
#include "tools/download.hpp"
#include "tools/provisioner.hpp"

namespace felloe::toolchain {
namespace {

// Gives a folder that has LLVM's folders `openmp` and `cmake`.
fs::path obtain_source(const fs::path& cmake, const fs::path& scratch, bool offline) {
  if (const auto given = variable("FELLOE_OPENMP_SOURCE")) {
    if (!fs::exists(fs::path(*given) / "openmp/CMakeLists.txt"))
      fail("FELLOE_OPENMP_SOURCE: {} has no openmp/CMakeLists.txt", *given);
    return fs::absolute(*given);
  }
  const recipe::OpenmpSource& source = recipe::toolchain_table().openmp;
  for (const auto& [part, hash] : source.sha256) {
    const std::string url =
        replace_all(replace_all(source.url, "{version}", source.version), "{part}", part);
    try {
      const std::string blob = tools::download_to_store({url}, {.hex = hash}, offline);
      write_file(scratch / "part.tar.xz", store::open_blob(blob).view().text());
    } catch (const Error& error) {
      throw Error(error.what(),
                  fmt::format("or set FELLOE_OPENMP_SOURCE to a folder with the sources of LLVM {}",
                              source.version),
                  error.code());
    }
    capture({{cmake.string(), "-E", "tar", "xf", "part.tar.xz"}, Variables{}, scratch});
    fs::rename(scratch / fmt::format("{}-{}.src", part, source.version), scratch / part);
  }
  return scratch;
}

void compile(const Target& target, const ZigSysroot& sysroot, const fs::path& llvm,
             const fs::path& build_tools, const fs::path& prefix, bool offline) {
  const TempDir scratch(prefix);
  const fs::path cmake = build_tools / "bin/cmake";
  const fs::path source = obtain_source(cmake, scratch.path(), offline);
  Strings flags{"--no-default-config",
                "-Qunused-arguments",
                "-fuse-ld=lld",
                "-fstack-protector-strong",
                "-ffile-prefix-map=" + source.string() + "=llvm",
                "-ffile-prefix-map=" + scratch.path().string() + "=llvm"};
  extend(flags, sysroot.flags);
  Strings cxx_flags = flags;
  extend(cxx_flags, sysroot.cxx_flags);
  const Variables settings{{"CMAKE_BUILD_TYPE", "Release"},
                           {"CMAKE_SYSTEM_NAME", "Linux"},
                           {"CMAKE_SYSTEM_PROCESSOR", name_of(target.arch)},
                           {"CMAKE_MAKE_PROGRAM", (build_tools / "bin/ninja").string()},
                           {"CMAKE_C_COMPILER", (llvm / "bin/clang").string()},
                           {"CMAKE_CXX_COMPILER", (llvm / "bin/clang").string()},
                           {"CMAKE_C_FLAGS", quote_words(flags)},
                           {"CMAKE_CXX_FLAGS", quote_words(cxx_flags)},
                           {"CMAKE_ASM_FLAGS", quote_words(flags)},
                           {"CMAKE_SHARED_LINKER_FLAGS", "-Wl,-z,relro,-z,now,--undefined-version"},
                           {"CMAKE_INSTALL_PREFIX", prefix.string()},
                           {"CMAKE_INSTALL_LIBDIR", "lib"},
                           {"Python3_EXECUTABLE", (build_tools / "bin/python3").string()},
                           {"LIBOMP_INSTALL_ALIASES", "OFF"},
                           {"LIBOMP_OMPT_SUPPORT", "OFF"},
                           {"LIBOMP_OMPD_SUPPORT", "OFF"},
                           {"LIBOMP_USE_ITT_NOTIFY", "OFF"},
                           {"OPENMP_ENABLE_LIBOMPTARGET", "OFF"},
                           {"OPENMP_ENABLE_OMPT_TOOLS", "OFF"}};
  const Variables variables{{"PATH", "/usr/bin:/bin"}};
  Command configure{{cmake.string(), "-GNinja", "-S", (source / "openmp").string(), "-B", "build"},
                    variables,
                    scratch.path()};
  for (const auto& [name, value] : settings)
    configure.arguments.push_back(fmt::format("-D{}={}", name, value));
  run_checked(configure, "configuring OpenMP: cmake");
  run_checked(
      {{cmake.string(), "--build", "build", "--target", "install"}, variables, scratch.path()},
      "compiling OpenMP: cmake");
  copy_file_atomically(source / "openmp/LICENSE.TXT", prefix / "LICENSE.TXT");
}

}  // namespace

bool is_openmp_package(const std::string& specification) {
  return specification.substr(0, specification.find_first_of(" =<>!~[")) == "llvm-openmp";
}

fs::path make_openmp(tools::Provisioner& provisioner, const Target& target,
                     const ZigSysroot& sysroot, const fs::path& llvm, const fs::path& build_tools) {
  const std::string inputs = fmt::format("1 {} {} {}", recipe::toolchain_table().openmp.version,
                                         sysroot.folder.filename(), llvm.filename());
  return provisioner.leases().ensure(
      cache_entry("prefixes", "libomp-" + store::short_key(inputs)), [&](const fs::path& prefix) {
        log_stage("compiling OpenMP for " + target.tag());
        fs::create_directories(prefix);
        compile(target, sysroot, llvm, build_tools, prefix, provisioner.offline());
      });
}

}  // namespace felloe::toolchain
