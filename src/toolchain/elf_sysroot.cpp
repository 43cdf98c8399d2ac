#include "toolchain/elf_sysroot.hpp"

#include "base/embedded.hpp"
#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/log.hpp"
#include "binary/elf/editor.hpp"
#include "linkage/elf/format.hpp"
#include "linkage/elf/system.hpp"
#include "recipe/toolchain_table.hpp"
#include "store/cache.hpp"
#include "tools/provisioner.hpp"
#include "wrapper/response_files.hpp"

namespace felloe::toolchain {
namespace {

// With one libc++ in each library, two libraries have their own records of std::exception. This
// compares them by name, so that one library catches what another throws.
constexpr const char* compare_types_by_name = "-D_LIBCPP_TYPEINFO_COMPARISON_IMPLEMENTATION=2";

std::string libc_ending(const Target& target) {
  return fmt::format("linux-{}{}", target.libc == Libc::musl ? "musl" : "gnu",
                     target.arch == Arch::armv7l ? "eabihf" : "");
}

class SysrootBuilder {
 public:
  SysrootBuilder(const Target& target, const ZigSysroot& sysroot, fs::path llvm, fs::path zig)
      : target_(target),
        sysroot_(sysroot),
        llvm_(std::move(llvm)),
        zig_(std::move(zig)),
        scratch_(sysroot.folder) {}

  void make() {
    fs::create_directories(libraries());
    write_file(scratch_.path() / "empty.cpp", "");
    write_file(scratch_.path() / "main.c", "int main(void) { return 0; }\n");
    copy_headers();
    prepare_link("c++", {"-fPIC", "-shared", "empty.cpp", "-o", "empty.so"});
    for (const char* name : {"libc++.a", "libc++abi.a", "libunwind.a", "libcompiler_rt.a"})
      take(name);
    prepare_link("cc", {"-fPIE", "-pie", "-dynamic", "main.c", "-o", "main"});
    take("Scrt1.o");
    if (target_.libc == Libc::musl) {
      add_musl();
    } else {
      add_glibc();
    }
    leave_functions_to_libc();
    add_own_objects();
    stand_in_for_gcc();
  }

 private:
  fs::path libraries() const { return sysroot_.folder / "usr/lib"; }

  CapturedOutput call_zig(const std::string& driver, const Strings& arguments) const {
    const recipe::ZigTarget& row = *recipe::find_zig_target(target_);
    std::string triple = row.zig + "-" + libc_ending(target_);
    if (const auto glibc = target_.oldest_glibc()) triple += "." + glibc->text();
    Command command{{(zig_ / "bin/zig").string(), driver, "-target", triple, "-O2", "-s"},
                    Variables{{"ZIG_GLOBAL_CACHE_DIR", (scratch_.path() / "cache").string()},
                              {"ZIG_LOCAL_CACHE_DIR", (scratch_.path() / "cache").string()}},
                    scratch_.path()};
    if (!row.cpu.empty()) command.arguments.push_back("-mcpu=" + row.cpu);
    extend(command.arguments, arguments);
    return run_captured(command);
  }

  void run_zig(const std::string& driver, const Strings& arguments) const {
    const CapturedOutput output = call_zig(driver, arguments);
    if (output.exit.ok()) return;
    log_line(output.err);
    fail("zig {} while it made the libraries for {}", output.exit.describe(), target_.tag());
  }

  // zig compiles its libraries before it links, and only they are wanted. The link itself fails
  // for ppc64le, where conda-forge's zig hands it to a GCC that is not installed.
  void prepare_link(const std::string& driver, const Strings& arguments) {
    zig_messages_ += call_zig(driver, arguments).err;
  }

  void run_llvm(const std::string& program, const Strings& arguments) const {
    Command command{{(llvm_ / "bin" / program).string()}, Variables{}, scratch_.path()};
    extend(command.arguments, arguments);
    capture(command);
  }

  // zig is asked which folders it would search, and how it configures glibc and libc++.
  void copy_headers() const {
    const Strings words =
        wrapper::split_response_file(call_zig("c++", {"-###", "-c", "empty.cpp"}).err);
    Strings definitions;
    for (std::size_t i = 0; i + 1 < words.size(); ++i) {
      if (words[i] == "-D" && words[i + 1] != "NDEBUG") definitions.push_back("-D" + words[i + 1]);
      if (words[i] != "-isystem") continue;
      const fs::path folder = fs::weakly_canonical(scratch_.path() / words[i + 1]);
      const std::string part = folder.parent_path().filename().string();
      if (part == "zig" || part == "libunwind") continue;  // Clang has its own of these
      const fs::path copy = sysroot_.folder / (part.starts_with("libcxx") ? "c++" : "usr/include");
      fs::create_directories(copy);
      fs::copy(folder, copy, fs::copy_options::recursive | fs::copy_options::skip_existing);
    }
    if (!fs::exists(sysroot_.folder / "usr/include/stdio.h"))
      fail("zig has no headers for {}", target_.tag());
    write_file(sysroot_.folder / "definitions", join(definitions, "\n"));
  }

  std::optional<fs::path> made_by_zig(const std::string& name) const {
    const Strings found = find_matches(scratch_.path(), "cache/o/*/" + name);
    if (found.empty()) return std::nullopt;
    return scratch_.path() / found.front();
  }

  void take(const std::string& name, const std::string& new_name = {}) const {
    const auto file = made_by_zig(name);
    if (!file) {
      log_line(zig_messages_);
      fail("zig made no {} for {}", name, target_.tag());
    }
    fs::copy_file(*file, libraries() / (new_name.empty() ? name : new_name));
  }

  void write_script(const std::string& name, const std::string& inputs) const {
    write_file(libraries() / name,
               inputs.empty() ? "/* Nothing is needed. */\n" : "GROUP(" + inputs + ")\n");
  }

  void add_musl() {
    // Alpine's name for the library is the one that the policy knows.
    take("libc.so");
    const MappedFile stub(libraries() / "libc.so");
    const Edit renaming = elf::plan_edit(stub.view(), {.soname = linkage::libc_soname(target_)});
    write_file(libraries() / "libc.so", ByteView(edited_copy(stub.view(), renaming)).text());
    stubs_ = {"libc.so"};
    for (const std::string& name : split_words("m pthread dl rt util resolv crypt xnet"))
      write_script("lib" + name + ".a", "");
    if (!sysroot_.runs_programs) return;
    prepare_link("cc", {"-static", "main.c", "-o", "main"});
    take("libc.a", "libmusl.a");
    take("libzigc.a");
    // zig's musl leaves memcpy and its like to the support library.
    take("libcompiler_rt.a", "libzigrt.a");
    write_script("libc.a", "libmusl.a libzigc.a libzigrt.a");
  }

  // zig names each stub by the library's short name. From glibc 2.34 on, libc has most of them.
  void add_glibc() {
    for (const std::string& name : split_words("c m pthread dl rt util resolv ld")) {
      const auto stub = made_by_zig("lib" + name + ".so.[0-9]");
      const std::string file = stub ? stub->filename().string() : "";
      if (stub) take(file);
      if (stub) stubs_.push_back(file);
      write_script("lib" + name + ".so", file);
    }
    take("libc_nonshared.a");
    write_script("libc.so", "libc.so.6 libc_nonshared.a AS_NEEDED(-lld)");
  }

  // zig's support library is one object, which also defines much of libc.
  void leave_functions_to_libc() const {
    Strings names;
    for (const std::string& stub : stubs_)
      extend(names, linkage::elf_format().read_exports(MappedFile(libraries() / stub).view()));
    write_file(scratch_.path() / "names", join(names, "\n"));
    run_llvm("llvm-objcopy",
             {"--localize-symbols=names", (libraries() / "libcompiler_rt.a").string()});
  }

  void add_own_objects() const {
    const fs::path sources = zig_ / "lib/zig";
    run_zig("c++", {"-std=c++23", "-fPIC", "-fvisibility=hidden", "-w", compare_types_by_name,
                    "-D_LIBCXXABI_BUILDING_LIBRARY", "-D_LIBCPP_BUILDING_LIBRARY",
                    "-I" + (sources / "libcxx/src").string(), "-c",
                    (sources / "libcxxabi/src/private_typeinfo.cpp").string(), "-o",
                    "private_typeinfo.o"});
    run_llvm("llvm-ar", {"r", (libraries() / "libc++abi.a").string(), "private_typeinfo.o"});
    write_file(scratch_.path() / "start.c", embedded_file("toolchain/start_file.c"));
    run_zig("cc", {"-fPIC", "-c", "start.c", "-o", (libraries() / "crtbeginS.o").string()});
  }

  void stand_in_for_gcc() const {
    const std::string threads = "AS_NEEDED(-lpthread -ldl)";
    write_script("crt1.o", "Scrt1.o");
    for (const char* name : {"crtbegin.o", "crtbeginT.o"}) write_script(name, "crtbeginS.o");
    for (const char* name : {"crti.o", "crtn.o", "crtend.o", "crtendS.o", "libatomic.a"})
      write_script(name, "");
    write_script("libgcc.a", "libcompiler_rt.a");
    for (const char* name : {"libgcc_s.a", "libgcc_eh.a"})
      write_script(name, "libunwind.a " + threads);
    fs::rename(libraries() / "libc++.a", libraries() / "libcxx.a");
    for (const char* name : {"libstdc++.a", "libc++.a"})
      write_script(name, "libcxx.a libc++abi.a libunwind.a " + threads);
  }

  const Target& target_;
  const ZigSysroot& sysroot_;
  fs::path llvm_, zig_;
  TempDir scratch_;
  Strings stubs_;
  std::string zig_messages_;
};

}  // namespace

ZigSysroot make_zig_sysroot(tools::Provisioner& provisioner, const Target& target,
                            const fs::path& llvm, const fs::path& zig) {
  const recipe::ZigTarget& row = *recipe::find_zig_target(target);
  ZigSysroot sysroot{.triple = row.clang + "-unknown-" + libc_ending(target),
                     .runs_programs = target.libc == Libc::musl && target.arch == host_arch()};
  const std::string inputs = fmt::format("1 {} {} {} {}", target.tag(), row.cpu, zig.filename(),
                                         embedded_file("toolchain/start_file.c"));
  sysroot.folder = cache_entry("prefixes", "sysroot-" + store::short_key(inputs));
  provisioner.leases().ensure(sysroot.folder, [&](const fs::path& folder) {
    log_stage("compiling the C and C++ libraries for " + target.tag());
    fs::create_directories(folder);
    SysrootBuilder(target, sysroot, llvm, zig).make();
  });
  const std::string folder = sysroot.folder.string();
  sysroot.flags = {"--target=" + sysroot.triple, "--sysroot=" + folder,
                   "--gcc-toolchain=" + folder};
  extend(sysroot.flags, row.flags);
  sysroot.cxx_flags = {"-stdlib++-isystem", folder + "/c++", compare_types_by_name};
  for (const std::string& definition : split_lines(read_file(sysroot.folder / "definitions")))
    (definition.starts_with("-D_LIBC") ? sysroot.cxx_flags : sysroot.flags).push_back(definition);
  return sysroot;
}

}  // namespace felloe::toolchain
