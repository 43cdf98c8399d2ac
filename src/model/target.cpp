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

}  // namespace

std::optional<Target> Target::from_tag(std::string_view tag) {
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
  }
  fail("there is no platform tag for {} on {}", os, arch);
}

bool Target::is_portable() const {
  switch (os) {
    case Os::linux:
      return oldest.has_value();
    case Os::windows:
      return true;
  }
  return false;
}

std::optional<Series> Target::oldest_glibc() const {
  return libc == Libc::glibc ? oldest : std::nullopt;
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
