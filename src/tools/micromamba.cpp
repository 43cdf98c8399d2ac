#include "tools/micromamba.hpp"

#include <algorithm>

#include "base/embedded.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "store/cache.hpp"
#include "tools/network.hpp"

namespace felloe::tools {
namespace {

constexpr const char* settings_hint =
    "correct that file or its permissions, or set CONDARC to a file that is read in its place";

void obtain(const fs::path& prefix) {
  const auto python = find_program("python3");
  if (!python) {
    throw Error("there is no micromamba, and no python3 to obtain it",
                "install micromamba, or python3");
  }
  log_stage("obtaining micromamba");
  const TempDir scratch(prefix);
  const fs::path script = scratch.path() / "obtain_micromamba.py";
  write_file(script, embedded_file("python/obtain_micromamba.py"));
  const CapturedOutput output =
      run_captured({{*python, "-I", script, prefix / "env/bin"}, installer_variables()});
  if (output.exit.ok()) return;
  log_line(trim(output.err));
  // The script prints the cause and a hint.
  Strings lines = split_lines(mask_secrets(output.out));
  if (lines.size() != 2)
    lines = {"python3 " + output.exit.describe(), "install micromamba, or Python 3.8 or later"};
  throw Error("cannot obtain micromamba: " + lines[0], lines[1]);
}

// micromamba also calls a file invalid that merely has no settings.
bool has_no_settings(const fs::path& file) {
  return std::ranges::all_of(split_lines(read_file(file)), [](const std::string& line) {
    return has({"", "---"}, trim(line)) || trim(line).starts_with('#');
  });
}

void check_invalid_file(const fs::path& file) {
  try {
    if (has_no_settings(file)) return;
  } catch (const Error& error) {
    throw Error(error.what(), settings_hint);
  }
  throw Error(fmt::format("cannot read {}: it is not a YAML table of settings", file),
              settings_hint);
}

}  // namespace

std::string conda_channel() {
  return variable("FELLOE_CONDA_CHANNEL").value_or("conda-forge");
}

std::string conda_subdir(const std::string& architecture) {
  return architecture == "x86_64" ? "linux-64" : "linux-" + architecture;
}

fs::path find_micromamba(store::Leases& leases, bool offline) {
  if (const auto found = find_program("micromamba")) return *found;
  return leases.ensure(cache_entry("prefixes", "micromamba"), [&](const fs::path& prefix) {
    if (offline) throw Error("there is no micromamba", "build once without --offline");
    obtain(prefix);
  }) / "env/bin/micromamba";
}

void check_conda_settings(const fs::path& micromamba, const Variables& variables) {
  const CapturedOutput output = run_captured({{micromamba, "config", "sources"}, variables});
  if (!output.exit.ok()) {
    // The rest of what it prints is a trace.
    Strings causes = split_lines(output.err);
    std::erase_if(causes, [](const std::string& line) {
      return !line.starts_with("error") && !line.starts_with("critical");
    });
    throw Error("micromamba cannot read its settings\n  " +
                    (causes.empty() ? std::string(trim(output.err)) : join(causes, "\n  ")),
                settings_hint);
  }
  constexpr std::string_view invalid_mark = " (invalid)";
  for (const std::string& line : split_lines(output.out)) {
    if (!line.ends_with(invalid_mark)) continue;
    const std::string name = line.substr(0, line.size() - invalid_mark.size());
    check_invalid_file(name.starts_with("~/") ? home_folder().value_or("~") / name.substr(2)
                                              : fs::path(name));
  }
  // It names any single setting that it passes over.
  if (!trim(output.err).empty()) log_line(trim(output.err));
}

}  // namespace felloe::tools
