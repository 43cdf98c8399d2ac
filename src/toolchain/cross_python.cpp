#include "toolchain/cross_python.hpp"

#include "base/embedded.hpp"
#include "base/glob.hpp"
#include "linkage/elf/system.hpp"
#include "store/cache.hpp"
#include "toolchain/conda_gcc.hpp"
#include "toolchain/conda_packages.hpp"

namespace felloe::toolchain {
namespace {

// The file may be a hard link into an installer's cache, so it is replaced and not changed.
void append_once(const fs::path& header, std::string_view text) {
  const std::string present = read_file(header);
  if (!present.ends_with(text)) write_file(header, fmt::format("{}\n{}", present, text));
}

// "cpython-313t-darwin", "pypy311-pp73-x86-linux-gnu"
std::string module_tag(const Interpreter& python, const TargetMachine& machine) {
  const std::string version = python.version.text("");
  if (python.is_pypy()) return fmt::format("pypy{}-pp73-{}", version, machine.suffix_platform);
  return fmt::format("cpython-{}{}-{}", version, python.free_threaded ? "t" : "",
                     machine.suffix_platform);
}

}  // namespace

fs::path portable_python_headers(const Request& request) {
  const Interpreter& python = python_of(request.settings);
  const fs::path program =
      linux_python(request.provisioner, python, request.settings.target, host_arch());
  const fs::path own = program.parent_path().parent_path() / "include" / python_file_name(python);
  const std::string_view sizes = embedded_file("toolchain/target_sizes.h");
  const std::string key =
      store::short_key(fmt::format("{} {}", own.lexically_relative(cache_root()), sizes));
  const fs::path prefix = request.provisioner.leases().ensure(
      cache_entry("prefixes", "headers-" + key), [&](const fs::path& folder) {
        const fs::path copy = folder / "include" / own.filename();
        fs::create_directories(copy);
        fs::copy(own, copy, fs::copy_options::recursive);
        append_once(copy / "pyconfig.h", sizes);
      });
  return prefix / "include" / own.filename();
}

TargetMachine linux_machine(const Target& target, const Interpreter& python) {
  // Before 3.11 a Python on musl names itself as one on glibc does.
  const bool names_musl = python.version >= Series{3, 11};
  std::string name = linkage::multiarch(names_musl ? target : linkage::linux_target(target.arch));
  if (python.is_pypy() && target.arch == Arch::i686) name = "x86-linux-gnu";
  return {.suffix_platform = name,
          .platform = "linux-" + name_of(target.arch),
          .system = "Linux",
          .machine = name_of(target.arch)};
}

void describe_cross_python(const Request& request, const TargetMachine& machine,
                           const fs::path& headers, Variables& variables) {
  const Interpreter& python = python_of(request.settings);
  const Arch arch = request.settings.target.arch;
  const std::string tag = module_tag(python, machine);
  const unsigned word = arch == Arch::i686 || arch == Arch::armv7l ? 4 : 8;
  // The flags of this machine's Python name its processor and its prefix.
  Json settings{{"EXT_SUFFIX", "." + tag + ".so"},
                {"MULTIARCH", machine.suffix_platform},
                {"INCLUDEPY", headers},
                {"CONFINCLUDEPY", headers},
                {"CFLAGS", ""},
                {"LDFLAGS", ""},
                {"Py_ENABLE_SHARED", 0},
                {"SIZEOF_LONG", word},
                {"SIZEOF_SIZE_T", word},
                {"SIZEOF_VOID_P", word}};
  if (!python.is_pypy()) settings["SOABI"] = tag;
  if (!machine.macos.empty()) settings["MACOSX_DEPLOYMENT_TARGET"] = machine.macos;
  const fs::path folder = cross_python_folder(request);
  write_file(folder / "sitecustomize.py", embedded_file("python/cross_target.py"));
  write_file(folder / "target.json", compact_json({{"variables", settings},
                                                   {"platform", machine.platform},
                                                   {"system", machine.system},
                                                   {"machine", machine.machine},
                                                   {"release", machine.release},
                                                   {"macos", machine.macos}}));
  tools::prepend_path(variables, "PYTHONPATH", folder);
}

void make_numpy_headers_portable(const tools::Venv& venv) {
  const fs::path site = venv.site_packages();
  for (const std::string& header : find_matches(site, "numpy/*core/include/numpy/_numpyconfig.h"))
    append_once(site / header, embedded_file("toolchain/numpy_sizes.h"));
}

}  // namespace felloe::toolchain
