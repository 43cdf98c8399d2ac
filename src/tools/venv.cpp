#include "tools/venv.hpp"

#include "base/encoding.hpp"
#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/log.hpp"
#include "base/os.hpp"
#include "store/cache.hpp"
#include "store/sharing.hpp"

namespace felloe::tools {

void Venv::activate(Variables& variables) const {
  prepend_path(variables, "PATH", python().parent_path());
  variables["VIRTUAL_ENV"] = folder_;
}

Venv Venv::compiling_with(Variables variables, const std::string& toolchain) const {
  const fs::path cache = store::personal_entry("downloads", "uv-" + toolchain);
  provisioner_.leases().hold(cache);
  variables["UV_CACHE_DIR"] = cache;
  variables.erase("HOME");  // keep the user's home, which has the installer's settings
  Venv other = *this;
  variables.merge(other.variables_);
  other.variables_ = std::move(variables);
  return other;
}

fs::path Venv::site_packages() const {
  // A runner may have given the environment the layout of Windows.
  const Strings found = find_matches(folder_, "lib/*/site-packages");
  return found.empty() ? folder_ / "Lib/site-packages" : folder_ / found.front();
}

std::optional<PipAnswer> Venv::consult_pip(const Strings& lines, const fs::path& project) {
  if (fs::is_directory(project)) project_ = project;
  const RequirementFile file(folder_, lines);
  auto answer = ask_pip({.variables = variables_,
                         .spare_python = python(),
                         .folder = project_,
                         .file = lines.empty() ? fs::path() : file.path()});
  if (answer && !lines.empty()) {
    const auto is_own = [&](const std::string& read) { return fs::path(read) == file.path(); };
    std::erase_if(answer->files, is_own);
  }
  pip_ = answer.value_or(answer_from_variables(variables_));
  return answer;
}

void Venv::install(const Installation& installation) const {
  std::string output;
  const Exit exit = try_install(installation, output);
  if (!exit.ok()) throw_failure("installing Python packages", exit, output);
  log_line(trim(output));
}

void Venv::throw_failure(std::string_view action, const Exit& exit,
                         const std::string& output) const {
  log_line(trim(output));
  throw Error(fmt::format("{}: {} {}", action, installer_name(), exit.describe()),
              provisioner_.offline() ? "build once without --offline" : index_hint());
}

std::optional<fs::path> Venv::bundled_pip() const {
  const std::string find =
      "import glob, os, sysconfig as s\n"
      "for d in s.get_config_var('WHEEL_PKG_DIR'), s.get_path('stdlib') + '/ensurepip/_bundled':\n"
      "    print(*glob.glob(glob.escape(d or os.devnull) + '/pip-*.whl'), sep='\\n')";
  const Strings wheels =
      split_lines(trim(capture({{python(), "-I", "-X", "utf8", "-c", find}, variables_})));
  return wheels.empty() ? std::nullopt : std::optional<fs::path>(wheels.front());
}

void Venv::add_pip() const {
  // The wheel is on this machine already, so a cache would gain little, and could be damaged.
  if (const auto wheel = bundled_pip())
    run_checked(pip("install", {"--quiet", "--no-deps", "--no-cache", *wheel}), "installing pip");
}

RequirementFile::RequirementFile(const fs::path& parent, const Strings& lines) : folder_(parent) {
  write_file(path(), join(lines, "\n") + "\n", 0600);
}

std::string file_url(const fs::path& path) {
  const std::string text = path.string();
  return (text.starts_with('/') ? "file://" : "file:///") + percent_encoded(text, "/:");
}

std::string file_argument(const std::string& location) {
  const bool needs_quoting = location.find_first_of(" \t'\"#\\$") != std::string::npos;
  return needs_quoting && !contains(location, "://") ? file_url(location) : location;
}

void prepend_path(Variables& variables, const std::string& name, const fs::path& folder) {
  std::string& value = variables[name];
  value = native_spelling(folder) + (value.empty() ? "" : path_list_separator + value);
}

}  // namespace felloe::tools
