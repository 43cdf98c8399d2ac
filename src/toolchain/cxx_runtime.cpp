#include "toolchain/cxx_runtime.hpp"

#include "base/embedded.hpp"
#include "base/error.hpp"
#include "base/file.hpp"
#include "base/glob.hpp"
#include "base/log.hpp"
#include "store/cache.hpp"
#include "toolchain/stubs.hpp"

namespace felloe::toolchain {
namespace {

// A second copy of these members means a second set of locales, streams or caught exceptions in
// the process, and a crash. Each is given a reference that no link can resolve.
constexpr std::string_view guard_source = R"(
#define GUARD "felloe_link_guard__this_code_needs_a_newer_libstdcxx_than_the_platform_has"
__asm__(".hidden " GUARD "\n.pushsection .init_array\n.balign 8\n.quad " GUARD "\n.popsection");
)";

class RuntimeBuilder {
 public:
  RuntimeBuilder(std::string tools, const fs::path& folder)
      : tools_(std::move(tools)), folder_(folder), scratch_(folder) {}

  void make(const linkage::Policy& policy) const {
    // The specs file of conda-forge's GCC adds an RPATH to every link; the built-in ones do not.
    write_file(folder_ / "clean.specs", run({"gcc", "-dumpspecs"}));
    const Command compiler{{tools_ + "gcc", "-specs=" + (folder_ / "clean.specs").string()},
                           Variables{}};
    const auto allowed = [&](std::string_view version) {
      return !version.empty() && policy.allows_version(version);
    };
    const fs::path cxx = make_stub(compiler, library("libstdc++.so"), folder_ / "link", allowed);
    const fs::path support =
        make_stub(compiler, library("libgcc_s.so.1"), folder_ / "link", allowed);
    make_archive(policy, library("libstdc++.a"), folder_ / "link/libnonshared.a");
    write_file(folder_ / "link/libstdc++.so",
               fmt::format("GROUP(\"{}\" \"{}\")\n", cxx, folder_ / "link/libnonshared.a"));
    write_file(folder_ / "link/libgcc_s.so", fmt::format("GROUP(\"{}\" -lgcc)\n", support));
    link_shared_libraries();
  }

  void make_archive(const linkage::Policy& policy, const fs::path& original,
                    const std::string& archive) const {
    run({"strip", "--strip-debug", "-o", archive, original});
    // One object without the mark of control-flow protection would take it from a hardened library.
    const std::string protection =
        policy.target().arch == Arch::x86_64 ? "-fcf-protection=full" : "-fcf-protection=none";
    for (const std::string shim : {"ios_init", "terminate"}) {
      write_file(scratch_.path() / (shim + ".cpp"), embedded_file("toolchain/" + shim + ".cpp"));
      run({"g++", "-O2", "-fPIC", protection, "-w", "-c", shim + ".cpp", "-o",
           "felloe_" + shim + ".o"});
    }
    write_file(scratch_.path() / "guard.c", guard_source);
    run({"gcc", "-fPIC", protection, "-w", "-c", "guard.c"});
    const Strings members = split_lines(run({"ar", "t", archive}));
    for (const std::string member : {"locale_init.o", "globals_io.o", "eh_globals.o"}) {
      if (!has(members, member))
        fail("{} has no member {}, so this compiler cannot be guarded", original, member);
      run({"ar", "x", archive, member});
      run({"ld", "-r", "-o", "guarded.o", member, "guard.o"});
      fs::rename(scratch_.path() / "guarded.o", scratch_.path() / member);
      run({"ar", "rS", archive, member});
    }
    // The oldest runtime lacks std::get_terminate, so there the member has to stay.
    if (policy.allows_version("GLIBCXX_3.4.20")) run({"ar", "dS", archive, "eh_terminate.o"});
    run({"ar", "rbs", members.at(0), archive, "felloe_ios_init.o", "felloe_terminate.o"});
  }

 private:
  // Each link is named by the library's soname, such as libgomp.so.1.
  void link_shared_libraries() const {
    fs::create_directories(folder_ / "runtime");
    for (const char* name : {"libstdc++.so", "libgcc_s.so.1", "libgomp.so", "libgfortran.so",
                             "libquadmath.so", "libatomic.so"}) {
      if (!fs::exists(library(name))) continue;
      const fs::path real = fs::canonical(library(name));
      const Strings parts = split(real.filename().string(), ".");
      if (parts.size() > 2)
        fs::create_symlink(real, folder_ / "runtime" / fmt::format("{}.so.{}", parts[0], parts[2]));
    }
  }

  std::string run(Strings arguments) const {
    arguments[0] = tools_ + arguments[0];
    return capture({arguments, Variables{{"TMPDIR", scratch_.path()}}, scratch_.path()});
  }

  fs::path library(const std::string& name) const {
    return trim(run({"g++", "-print-file-name=" + name}));
  }

  std::string tools_;
  fs::path folder_;
  TempDir scratch_;
};

}  // namespace

CxxRuntime make_cxx_runtime(tools::Provisioner& provisioner, const std::string& tools,
                            const linkage::Policy& policy) {
  const std::string inputs = fmt::format("2 {} {} {} {} {}", tools, join(policy.versions(), " "),
                                         guard_source, embedded_file("toolchain/ios_init.cpp"),
                                         embedded_file("toolchain/terminate.cpp"));
  const fs::path made = provisioner.leases().ensure(
      cache_entry("prefixes", "hybrid-" + store::short_key(inputs)), [&](const fs::path& folder) {
        log_stage("preparing the C++ runtime of " + policy.tag());
        fs::create_directories(folder);
        RuntimeBuilder(tools, folder).make(policy);
      });
  return {tools, policy.tag(), made / "clean.specs", made / "link", made / "runtime"};
}

fs::path cxx_archive_in(const fs::path& prefix) {
  const Strings found = find_matches(prefix, "**/libstdc++.a");
  if (found.empty()) fail("{} has no libstdc++.a", prefix);
  return fs::canonical(prefix / found.front());
}

fs::path make_guarded_archive(tools::Provisioner& provisioner, const CxxRuntime& runtime,
                              const fs::path& prefix) {
  const std::string inputs = fmt::format("{} {}", runtime.link_folder, prefix);
  const fs::path made = provisioner.leases().ensure(
      cache_entry("prefixes", "archive-" + store::short_key(inputs)), [&](const fs::path& folder) {
        fs::create_directories(folder);
        RuntimeBuilder(runtime.tools, folder)
            .make_archive(linkage::policy_for(runtime.policy), cxx_archive_in(prefix),
                          folder / "libnonshared.a");
      });
  return made / "libnonshared.a";
}

}  // namespace felloe::toolchain
