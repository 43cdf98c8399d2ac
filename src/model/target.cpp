#include "model/target.hpp"

#include "base/error.hpp"
#include "base/os.hpp"
#include "base/system.hpp"

namespace felloe {

namespace {

struct WindowsTag {
  std::string_view tag;
  Arch arch;
};
constexpr std::array<WindowsTag, 3> windows_tags{
    {{"win_amd64", Arch::x86_64}, {"win32", Arch::i686}, {"win_arm64", Arch::aarch64}}};

// `name` is a Linux tag without its architecture, such as "manylinux_2_28".
std::optional<Target> linux_target(std::string_view name, Arch arch) {
  if (name == "linux") return Target{Os::linux, arch, Libc::glibc};
  if (name == "manylinux1") return Target{Os::linux, arch, Libc::glibc, Series{2, 5}};
  if (name == "manylinux2010") return Target{Os::linux, arch, Libc::glibc, Series{2, 12}};
  if (name == "manylinux2014") return Target{Os::linux, arch, Libc::glibc, Series{2, 17}};

  const auto parts = split_once(name, "_");
  const auto oldest = parts ? Series::parse(parts->second, "_") : std::nullopt;
  if (oldest && parts->first == "manylinux") return Target{Os::linux, arch, Libc::glibc, oldest};
  if (oldest && parts->first == "musllinux") return Target{Os::linux, arch, Libc::musl, oldest};
  return std::nullopt;
}

// `name` is a macOS tag without "macosx_", such as "11_0_arm64".
std::optional<Target> macos_target(std::string_view name) {
  const std::size_t end = name.find('_', name.find('_') + 1);
  const auto oldest = Series::parse(name.substr(0, end), "_");
  if (!oldest || end == std::string_view::npos) return std::nullopt;
  const std::string_view arch = name.substr(end + 1);
  // "intel" also has code for 32 bits, which no Python of today loads.
  if (arch == "x86_64" || arch == "intel")
    return Target{Os::macos, Arch::x86_64, Libc::libsystem, oldest};
  if (arch != "arm64" && arch != "universal2") return std::nullopt;
  return Target{Os::macos, Arch::aarch64, Libc::libsystem, oldest, arch == "universal2"};
}

}  // namespace

std::optional<Target> Target::from_tag(std::string_view tag) {
  constexpr std::string_view macos = "macosx_";
  if (tag.starts_with(macos)) return macos_target(tag.substr(macos.size()));
  for (const WindowsTag& known : windows_tags) {
    if (known.tag == tag) return Target{Os::windows, known.arch, Libc::ucrt};
  }
  for (const Arch known : all_values<Arch>()) {
    const std::string ending = "_" + name_of(known);
    if (tag.ends_with(ending))
      return linux_target(tag.substr(0, tag.size() - ending.size()), known);
  }
  return std::nullopt;
}

std::string Target::tag() const {
  switch (os) {
    case Os::linux:
      if (!oldest) return fmt::format("linux_{}", arch);
      return fmt::format("{}_{}_{}", libc == Libc::musl ? "musllinux" : "manylinux",
                         oldest->text("_"), arch);
    case Os::windows:
      for (const WindowsTag& known : windows_tags) {
        if (known.arch == arch) return std::string(known.tag);
      }
      break;
    case Os::macos:
      if (oldest) return fmt::format("macosx_{}_{}", oldest->text("_"), arch_name());
      break;
  }
  fail("there is no platform tag for {} on {}", os, arch);
}

bool Target::is_portable() const {
  switch (os) {
    case Os::linux:
      return oldest.has_value();
    case Os::windows:
    case Os::macos:
      return true;
  }
  return false;
}

std::optional<Series> Target::oldest_glibc() const {
  return libc == Libc::glibc ? oldest : std::nullopt;
}

std::vector<Arch> Target::architectures() const {
  if (is_universal) return {Arch::x86_64, arch};
  return {arch};
}

std::string Target::arch_name() const {
  if (is_universal) return "universal2";
  return os == Os::macos && arch == Arch::aarch64 ? "arm64" : name_of(arch);
}

Json to_json(const Target& target) {
  return target.tag();
}

void from_json(const Json& json, Target& target) {
  const auto parsed = Target::from_tag(json.text());
  if (!parsed) fail("\"{}\" is not a platform tag", json.text());
  target = *parsed;
}

Os host_os() {
  return on_windows ? Os::windows : Os::linux;
}

Arch host_arch() {
  const auto arch = find_named<Arch>(host_architecture());
  if (!arch) fail("felloe does not know this machine's architecture, {}", host_architecture());
  return *arch;
}

}  // namespace felloe
