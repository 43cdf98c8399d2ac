#include "recipe/feasible.hpp"

#include <algorithm>

#include "base/embedded.hpp"
#include "base/encoding.hpp"
#include "base/os.hpp"
#include "recipe/values.hpp"
#include "wheel/version.hpp"

namespace felloe::recipe {
namespace {

constexpr std::uint64_t default_gcc = 14;

const std::vector<Strings>& rows() {
  static const std::vector<Strings> all = [] {
    std::vector<Strings> parsed;
    for (const std::string& line : split_lines(embedded_file("toolchains.txt")))
      parsed.push_back(split_words(line));
    return parsed;
  }();
  return all;
}

// The rest of the row that starts so.
Strings row_after(const Strings& start) {
  for (const Strings& row : rows()) {
    if (row.size() > start.size() && std::equal(start.begin(), start.end(), row.begin())) {
      return {row.begin() + static_cast<std::ptrdiff_t>(start.size()), row.end()};
    }
  }
  return {};
}

void check_on_windows(const Build& build, const Settings& settings) {
  if (!build.platform.starts_with("win")) {
    settings.refuse({}, fmt::format("on Windows, felloe does not build for {}", build.platform),
                    "choose the Windows builds with --platform, and build the others on Linux");
  }
  if (build.environment.kind != "host") {
    settings.refuse(
        {"environment.kind"},
        fmt::format("kind = \"{}\" does not work on Windows", build.environment.kind),
        "use kind = \"host\", and name a script such as vcvarsall.bat in environment.setup");
  }
  if (build.environment.python == "conda") {
    settings.refuse({"environment.python"}, "on Windows, felloe installs no Python",
                    "name an installed one");
  }
  if (!build.environment.compiler.empty()) {
    settings.refuse({"environment.compiler"}, "on Windows, the set-up script chooses the compiler",
                    "name one such as vcvarsall.bat in environment.setup");
  }
}

void check_kind(const Build& build, const Settings& settings) {
  const Environment& e = build.environment;
  const auto only_for = [&](const char* kind, const std::string& key, bool used) {
    if (used && e.kind != kind) {
      settings.refuse({"environment." + key},
                      fmt::format("environment.{} has no meaning for kind = \"{}\"", key, e.kind),
                      fmt::format("set environment.kind = \"{}\"", kind));
    }
  };
  only_for("conda", "packages", !e.packages.empty());
  only_for("conda", "cudnn", !e.cudnn.empty());
  only_for("modules", "modules", !e.modules.empty());
  only_for("container", "image", !e.image.empty());
  only_for("container", "dockerfile", !e.dockerfile.empty());
  if (!e.image.empty() && !e.dockerfile.empty()) {
    settings.refuse({"environment.dockerfile"}, "there is both an image and a Dockerfile",
                    "name the image in the Dockerfile's FROM");
  }
  if (e.kind == "conda" && !e.python.empty() && e.python != "conda") {
    settings.refuse({"environment.python"}, "the conda environment brings its own Python",
                    "choose versions with matrix.python");
  }
  const Platform platform = parse_platform(build.platform);
  if (!on_windows && has({"host", "modules"}, e.kind) &&
      platform.architecture != host_architecture()) {
    settings.refuse(
        {"environment.kind"},
        fmt::format("this machine's own tools do not build for {}", platform.architecture),
        "use kind = \"conda\", which cross-compiles");
  }
  if (!on_windows && e.kind != "conda" && platform.tag.starts_with("win")) {
    settings.refuse({"environment.kind"},
                    fmt::format("kind = \"{}\" does not build for Windows from here", e.kind),
                    "use kind = \"conda\", which cross-compiles");
  }
  if (!build.repair.site.empty() && platform.portable()) {
    settings.refuse({"repair.site"},
                    fmt::format("a wheel that uses a site's libraries cannot be {}", platform.tag),
                    "set matrix.platform = \"linux\"");
  }
  if (build.test.runtime == "oldest" && platform.glibc.empty()) {
    settings.refuse({"test.runtime"}, fmt::format("{} promises no oldest glibc", platform.tag));
  }
}

void check_gpu(const Build& build, const Settings& settings) {
  const Accelerator accelerator = parse_accelerator(build.accelerator);
  const Strings cuda = row_after({accelerator.kind, accelerator.version});
  for (const std::string& target : build.compile.gpu_targets) {
    const std::string kind = target.starts_with("gfx") ? "rocm" : "cuda";
    if (kind != accelerator.kind) {
      settings.refuse(
          {"build.gpu-targets"},
          fmt::format("{} is not a target for the accelerator {}", target, build.accelerator),
          fmt::format("set it in a [[when]] that matches accelerator = \"{}*\"", kind));
    }
    const std::string number = target.substr(target.find('_') + 1);
    if (!cuda.empty() && !has({cuda.begin() + 2, cuda.end()},
                              number.substr(0, number.find_first_not_of("0123456789")))) {
      settings.refuse({"build.gpu-targets"},
                      fmt::format("CUDA {} cannot compile for {}", accelerator.version, target),
                      "its targets are sm_" + join({cuda.begin() + 2, cuda.end()}, ", sm_"));
    }
  }
  const Compiler compiler = parse_compiler(build.environment.compiler);
  if (!cuda.empty() && compiler.family == "gcc" &&
      parse_number(compiler.major) > parse_number(cuda[0])) {
    settings.refuse(
        {"environment.compiler"},
        fmt::format("GCC {} is too new for CUDA {}", compiler.major, accelerator.version),
        fmt::format("use gcc{} or older", cuda[0]));
  }
  if (!build.environment.cudnn.empty() && accelerator.kind != "cuda") {
    settings.refuse({"environment.cudnn"}, "cuDNN needs a CUDA accelerator",
                    "set it in a [[when]] that matches accelerator = \"cuda*\"");
  }
  if (build.environment.kind != "conda" || accelerator.kind == "cpu" ||
      !build.environment.toolkit.empty())
    return;
  if (parse_platform(build.platform).architecture != host_architecture()) {
    settings.refuse({}, "GPU code is not cross-compiled",
                    "exclude this pair, or build on a machine of that architecture");
  }
  // A CUDA newer than our table may well be there.
  const Strings offered = offered_cuda_versions();
  const bool newer = accelerator.kind == "cuda" && wheel::Version::parse(accelerator.version) >
                                                       wheel::Version::parse(offered.back());
  if (accelerator.kind == "rocm" || !(has(offered, accelerator.version) || newer)) {
    settings.refuse({}, fmt::format("conda-forge has no compiler for {}", build.accelerator),
                    fmt::format("name its folder in environment.toolkit, or use a container or "
                                "modules; conda-forge has CUDA {}",
                                join(offered, ", ")));
  }
}

void complete_mingw(Build& build, const Settings& settings) {
  if (build.platform != "win_amd64" || build.accelerator != "cpu" || build.environment.fortran) {
    settings.refuse({}, "the conda environment builds only C and C++ for win_amd64",
                    "build the others on Windows, with kind = \"host\"");
  }
  Compiler compiler = parse_compiler(build.environment.compiler);
  if (compiler.family != "gcc") return;
  const Strings offered = row_after({"mingw"});
  if (compiler.major.empty()) compiler.major = std::to_string(default_gcc);
  build.environment.compiler = compiler.family + compiler.major;
  if (!has(offered, compiler.major)) {
    settings.refuse({"environment.compiler"},
                    fmt::format("{} is not on offer for win_amd64", build.environment.compiler),
                    "the choices are clang, gcc" + join(offered, ", gcc"));
  }
}

void complete_conda(Build& build, const Settings& settings) {
  if (build.platform.starts_with("win")) return complete_mingw(build, settings);
  const Platform platform = parse_platform(build.platform);
  const std::string glibc = platform.portable() ? platform.glibc : "2.28";
  const Strings offered = offered_compilers(platform.architecture, glibc);
  if (offered.empty()) {
    settings.refuse({}, fmt::format("the conda environment has no toolchain for {}", platform.tag),
                    "it has manylinux2014, manylinux_2_28 and manylinux_2_34; kind = \"container\" "
                    "or \"host\" builds the others");
  }
  Compiler compiler = parse_compiler(build.environment.compiler);
  if (compiler.major.empty()) {
    const Accelerator accelerator = parse_accelerator(build.accelerator);
    const Strings cuda = row_after({accelerator.kind, accelerator.version});
    compiler.major =
        std::to_string(std::min(default_gcc, cuda.empty() ? default_gcc : *parse_number(cuda[0])));
  }
  build.environment.compiler = compiler.family + compiler.major;
  if (compiler.family != "gcc" || !has(offered, compiler.major)) {
    settings.refuse(
        {"environment.compiler"},
        fmt::format("{} is not on offer for {}", build.environment.compiler, platform.tag),
        "the choices are gcc" + join(offered, ", gcc"));
  }
  if (glibc == "2.17" && build.compile.cxx11_abi == "true") {
    settings.refuse({"build.cxx11-abi"},
                    "the libstdc++ of manylinux2014 does not have the C++11 ABI",
                    "build for manylinux_2_28");
  }
}

}  // namespace

Strings offered_compilers(const std::string& architecture, const std::string& glibc) {
  return row_after({"gcc", architecture, glibc});
}

Strings offered_cuda_versions() {
  Strings versions;
  for (const Strings& row : rows()) {
    if (row.size() > 3 && row[0] == "cuda" && row[3] == "conda") versions.push_back(row[1]);
  }
  return versions;
}

void complete_and_check(Build& build, const Settings& settings) {
  // Targets that are set for all builds say nothing of the one without a GPU.
  if (build.accelerator == "cpu" && build.axes.contains("accelerator") &&
      !build.axes.contains("gpu-targets"))
    build.compile.gpu_targets.clear();
  if (on_windows) check_on_windows(build, settings);
  check_kind(build, settings);
  check_gpu(build, settings);
  if (build.environment.kind == "conda") complete_conda(build, settings);
  const Platform platform = parse_platform(build.platform);
  if (!build.compile.cpu_level.empty() && platform.architecture != "x86_64") {
    settings.refuse(
        {"build.cpu-level"},
        fmt::format("{} is not a CPU level of {}", build.compile.cpu_level, platform.architecture));
  }
  if (!build.source.ref.empty() && build.source.git.empty())
    settings.refuse({"source.ref"}, "source.ref needs source.git");
  if (build.environment.in_place && !(build.source.git.empty() && build.source.patches.empty() &&
                                      build.source.downloads.empty())) {
    settings.refuse({"environment.in-place"},
                    "a build in place takes no git URL, patches or downloads");
  }
  for (Options& download : build.source.downloads) {
    std::string& digest = download["sha256"][0];
    digest = to_lower(digest);
    if (digest.size() != 64 || !is_lower_hex(digest)) {
      settings.refuse({"source.downloads"}, fmt::format("\"{}\" is not a SHA-256 in hex", digest));
    }
  }
  if (build.test.runtime.empty())
    build.test.runtime =
        build.environment.kind == "conda" && !platform.glibc.empty() ? "oldest" : "native";
}

}  // namespace felloe::recipe
