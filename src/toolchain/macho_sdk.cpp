#include "toolchain/macho_sdk.hpp"

#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/log.hpp"
#include "binary/macho/file.hpp"
#include "linkage/macho/format.hpp"
#include "recipe/toolchain_table.hpp"
#include "store/cache.hpp"
#include "toolchain/llvm_cross.hpp"

namespace felloe::toolchain {
namespace {

// The exports of a library by processor, as the linker reads them.
std::string stub_text(const std::string& install_name, const std::map<Arch, Strings>& exports) {
  std::string text = fmt::format(
      "--- !tapi-tbd\ntbd-version: 4\ntargets: [ x86_64-macos, arm64-macos ]\n"
      "install-name: '{}'\nexports:\n",
      install_name);
  for (const auto& [arch, names] : exports) {
    text += fmt::format("  - targets: [ {}-macos ]\n    symbols: [ _{} ]\n", macho::arch_name(arch),
                        join(names, ",\n      _"));
  }
  return text + "...\n";
}

// The headers refuse most of what an old macOS lacks, but not the polymorphic allocators. Without
// their symbols the link fails, and not the import on a user's Mac.
Strings exports_of_libcxx(const fs::path& prefix, const Target& target) {
  Strings names =
      linkage::macho_format().read_exports(MappedFile(prefix / "lib/libc++.1.dylib").view());
  if (target.oldest < Series{14, 0})
    std::erase_if(names, [](const std::string& name) { return contains(name, "St3__13pmr"); });
  return names;
}

void assemble(const fs::path& sdk, const fs::path& zig, const std::map<Arch, fs::path>& libcxx,
              const Target& target) {
  const fs::path libraries = sdk / "usr/lib";
  fs::create_directories(libraries);
  fs::copy(zig / "lib/zig/libc/include/any-macos-any", sdk / "usr/include",
           fs::copy_options::recursive);
  fs::copy(libcxx.at(Arch::aarch64) / "include/c++", sdk / "usr/include/c++",
           fs::copy_options::recursive);
  fs::copy_file(zig / "lib/zig/libc/darwin/libSystem.tbd", libraries / "libSystem.tbd");
  for (const std::string& name : split_words("c m pthread dl util proc"))
    fs::create_symlink("libSystem.tbd", libraries / ("lib" + name + ".tbd"));
  std::map<Arch, Strings> cxx_exports;
  std::map<Arch, Strings> iconv_exports;
  for (const auto& [arch, prefix] : libcxx) {
    cxx_exports[arch] = exports_of_libcxx(prefix, target);
    iconv_exports[arch] = {"iconv", "iconv_close", "iconv_open"};
  }
  write_file(libraries / "libc++.tbd", stub_text("/usr/lib/libc++.1.dylib", cxx_exports));
  fs::create_symlink("libc++.tbd", libraries / "libstdc++.tbd");
  write_file(libraries / "libiconv.tbd", stub_text("/usr/lib/libiconv.2.dylib", iconv_exports));
}

class PrefixJoiner {
 public:
  PrefixJoiner(fs::path arm64, fs::path x86_64, fs::path joined)
      : arm64_(std::move(arm64)), x86_64_(std::move(x86_64)), joined_(std::move(joined)) {}

  void join_all() const {
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(arm64_)) {
      const fs::path name = entry.path().lexically_relative(arm64_);
      if (name.string().starts_with('.')) continue;  // the cache's own marks
      if (entry.is_symlink()) {
        fs::create_symlink(fs::read_symlink(entry.path()), joined_ / name);
      } else if (entry.is_directory()) {
        fs::create_directories(joined_ / name);
      } else {
        join_file(name);
      }
    }
  }

 private:
  std::string with_joined_prefix(const std::string& text, const fs::path& prefix) const {
    return contains(text, {"\0", 1}) ? text : replace_all(text, prefix.string(), joined_.string());
  }

  // A file that only one has stays as it is. The linker or the repair then says what is missing.
  void join_file(const fs::path& name) const {
    std::string arm = with_joined_prefix(read_file(arm64_ / name), arm64_);
    const bool is_in_both = fs::is_regular_file(x86_64_ / name);
    const std::string intel =
        is_in_both ? with_joined_prefix(read_file(x86_64_ / name), x86_64_) : arm;
    const bool is_code = macho::is_image(ByteView(arm)) || arm.starts_with("!<arch>\n");
    if (arm != intel && is_code) {
      arm = ByteView(macho::join_slices({macho::slice_for(Arch::x86_64, ByteView(intel)),
                                         macho::slice_for(Arch::aarch64, ByteView(arm))}))
                .text();
    } else if (arm != intel && glob_match_any({"*.h", "*.hpp", "*.hh"}, name.string())) {
      arm = fmt::format("#ifdef __arm64__\n{}\n#else\n{}\n#endif\n", arm, intel);
    }
    write_file(joined_ / name, arm, is_code ? 0755 : 0644);
  }

  fs::path arm64_, x86_64_, joined_;
};

}  // namespace

tools::CondaRequest macos_request(std::string purpose, Strings specs, const Target& target,
                                  Arch arch) {
  const bool is_arm = arch == Arch::aarch64;
  const Series oldest =
      std::max(target.oldest.value_or(Series{}), is_arm ? Series{11, 0} : Series{});
  return {std::move(purpose), std::move(specs), oldest.text(), is_arm ? "osx-arm64" : "osx-64"};
}

fs::path make_open_sdk(tools::Provisioner& provisioner, const Target& target) {
  const fs::path zig = provisioner.prefix(zig_request());
  std::string inputs = fmt::format("1 {} {}", zig.filename(), target.oldest < Series{14, 0});
  std::map<Arch, fs::path> libcxx;
  for (const Arch arch : {Arch::x86_64, Arch::aarch64}) {
    tools::CondaRequest request = macos_request("libcxx", {recipe::toolchain_table().macos_libcxx},
                                                {.oldest = Series{11, 0}}, arch);
    request.with_dependencies = false;
    libcxx[arch] = provisioner.prefix(request);
    inputs += libcxx[arch].filename().string();
  }
  return provisioner.leases().ensure(cache_entry("prefixes", "sdk-" + store::short_key(inputs)),
                                     [&](const fs::path& folder) {
                                       log_stage("assembling an SDK for macOS");
                                       assemble(folder, zig, libcxx, target);
                                     });
}

fs::path make_universal_prefix(tools::Provisioner& provisioner, const fs::path& arm64,
                               const fs::path& x86_64) {
  const std::string inputs = fmt::format("1 {} {}", arm64.filename(), x86_64.filename());
  return provisioner.leases().ensure(
      cache_entry("prefixes", "universal-" + store::short_key(inputs)),
      [&](const fs::path& folder) {
        fs::create_directories(folder);
        PrefixJoiner(arm64, x86_64, folder).join_all();
      });
}

}  // namespace felloe::toolchain
