#include "environment/failed_command.hpp"

#include <algorithm>

#include "base/confinement.hpp"
#include "base/file.hpp"

namespace felloe::environment {
namespace {

// The last lines, the very last first. Earlier ones tell of things that the command got over.
Strings last_lines(std::string_view output, std::size_t count) {
  constexpr std::size_t longest = 20'000;
  Strings lines =
      split_lines(trim(output.substr(output.size() - std::min(output.size(), longest))));
  std::ranges::reverse(lines);
  lines.resize(std::min(lines.size(), count));
  return lines;
}

// Its path in the source, where the source has no such file.
std::optional<fs::path> lacking_script(const FailedCommand& failed, const Request& request) {
  for (const std::string& line : last_lines(failed.output, 3)) {
    const auto script = unopened_script(line);
    if (!script) continue;
    const fs::path start =
        is_inside(failed.folder, request.source) ? failed.folder : request.project;
    const fs::path file = (start / *script).lexically_normal();
    std::error_code too_long;
    if (is_inside(file, request.source) && !fs::exists(file, too_long))
      return file.lexically_relative(request.source);
  }
  return std::nullopt;
}

// The manylinux images have every Python on PATH, and commands that were written for them call any.
std::optional<std::string> lacking_python(const FailedCommand& failed) {
  for (const std::string& line : last_lines(failed.output, 1)) {
    const Strings parts = split(line, ": ");
    if (parts.size() >= 2 && parts.back().ends_with("not found") &&
        glob_match("python3.[0-9]*", parts[parts.size() - 2]))
      return parts[parts.size() - 2];
  }
  return std::nullopt;
}

std::string skipping_hint(const std::string& key) {
  if (has({"build.command", "dependencies.command"}, key)) return "";
  return fmt::format("; or do without the step: --set '{}=[]'", key);
}

Error lacking_script_error(const std::string& failure, const std::string& key,
                           const fs::path& script, const Request& request) {
  const bool is_sdist = fs::exists(request.project / "PKG-INFO");
  const std::string hint = is_sdist
                               ? "build from a checkout of the project's repository, which has it"
                               : "add the file, and name it in source.include if git ignores it";
  return Error(fmt::format("{}: it runs {}, which {}", failure, script,
                           is_sdist ? "the sdist leaves out" : "the source lacks"),
               hint + skipping_hint(key));
}

}  // namespace

std::optional<std::string> unopened_script(const std::string& line) {
  // Each has the words before and after the path, as bash, dash, Python and chmod put them.
  static const std::vector<std::pair<std::string, std::string>> forms{
      {"*sh: ", ": No such file or directory"},
      {"*: line [0-9]*: ", ": No such file or directory"},
      {"*: [0-9]*: cannot open ", ": No such file"},
      {"*: [0-9]*: ./", ": not found"},
      {"*: can't open file '", "': [Errno 2] No such file or directory"},
      {"chmod: cannot access '", "': No such file or directory"}};
  if (contains(line, ": cd: ")) return std::nullopt;
  for (const auto& [before, after] : forms) {
    if (!line.ends_with(after)) continue;
    const std::string rest = line.substr(0, line.size() - after.size());
    for (std::size_t at = rest.size(); at-- > 0;) {
      if (glob_match(before, rest.substr(0, at)) && !contains(rest.substr(at), ": "))
        return rest.substr(at);
    }
  }
  return std::nullopt;
}

Error explain_failure(const FailedCommand& failed, const Request& request) {
  const std::string failure = fmt::format("{} {}", failed.what, failed.outcome);
  if (const auto script = lacking_script(failed, request))
    return lacking_script_error(failure, failed.what, *script, request);
  if (const auto python = lacking_python(failed)) {
    return Error(fmt::format("{}: it runs {}, which is not on the job's PATH", failure, *python),
                 "call the build's own `python` in its place" + skipping_hint(failed.what));
  }
  if (failed.refusal) return failed.refusal->within(failure);
  if (!request.settings.environment.confine) return Error(failure);

  const bool by_landlock = available_confinement() == Confinement::landlock;
  for (const std::string& line : last_lines(failed.output, 10)) {
    if (!contains(line, by_landlock ? "Permission denied" : "Read-only file system")) continue;
    return Error(
        fmt::format("{}: it may not change this machine\n  {}", failure, trim(line)),
        fmt::format("it can write to the project and to {}; or build in containers, with --set "
                    "environment.kind=container",
                    by_landlock ? "$TMPDIR, and install below $DESTDIR/usr/local"
                                : "its own /usr/local, /opt and /tmp"));
  }
  return Error(failure);
}

}  // namespace felloe::environment
