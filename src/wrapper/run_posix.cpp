#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <memory>

#include "base/error.hpp"
#include "base/file.hpp"
#include "wrapper/ccache.hpp"
#include "wrapper/run.hpp"

namespace felloe::wrapper {
namespace {

// Anything but a regular file is left to the compiler, since a pipe can be read only once.
std::optional<std::string> read_if_possible(const std::string& name) {
  std::error_code ignored;
  if (!fs::is_regular_file(name, ignored) || access(name.c_str(), R_OK) != 0) return std::nullopt;
  return read_file(name);
}

fs::path follow_links(const fs::path& path) {
  const std::unique_ptr<char, void (*)(void*)> real(realpath(path.c_str(), nullptr), std::free);
  return real ? fs::path(real.get()) : path.lexically_normal();
}

void write_at_once(int descriptor, std::string_view text, const fs::path& file) {
  if (write(descriptor, text.data(), text.size()) != static_cast<ssize_t>(text.size()))
    fail_with_errno("write", file);
}

// A single write keeps the lines of parallel compiles apart.
void note_used_paths(const fs::path& work_folder, const std::vector<UsedPath>& used) {
  if (work_folder.empty() || used.empty()) return;
  const fs::path file = used_paths_file(work_folder);
  const int descriptor = open(file.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
  // A build system's sandbox may hide the job's folder, as it may clear the variables.
  if (descriptor < 0) return;
  write_at_once(descriptor, used_paths_text(used), file);
  close(descriptor);
}

// The file has no name in any folder, so it lasts exactly as long as the compiler's process.
std::string make_response_file(const Strings& words) {
  std::string name = variable("TMPDIR").value_or("/tmp") + "/felloe-XXXXXX";
  const int descriptor = mkstemp(name.data());
  if (descriptor < 0) fail_with_errno("create", name);
  unlink(name.c_str());
  write_at_once(descriptor, response_file_text(words), name);
  return fmt::format("/proc/{}/fd/{}", fs::read_symlink("/proc/self").string(), descriptor);
}

Strings caller_arguments(const Settings& settings, const Call& call) {
  // Well below what any Linux allows, so that the compiler can add to it for the linker.
  constexpr std::size_t longest_command = 32'000;
  if (!call.has_expanded_files || join(call.arguments, " ").size() <= longest_command)
    return call.arguments;
  const std::string file = make_response_file(call.arguments);
  return settings.driver == Driver::nvcc ? Strings{"--options-file", file} : Strings{"@" + file};
}

std::vector<char*> pointers_to(Strings& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

void run(Strings words) {
  const Settings settings = take_settings(words);
  const fs::path work_folder = variable("FELLOE_WORK").value_or("");
  const Call call =
      plan_call(settings, words, {fs::current_path(), work_folder, read_if_possible, follow_links});
  note_used_paths(work_folder, call.used);

  Strings command{settings.compiler};
  extend(command, call.before);
  extend(command, caller_arguments(settings, call));
  extend(command, call.after);
  if (call.is_cacheable && !settings.ccache.empty() && variable("CCACHE_DIR")) {
    command.insert(command.begin(), settings.ccache);
    Strings entries;
    for (const auto& [name, value] :
         ccache_variables(settings, call, work_folder, current_variables()))
      entries.push_back(name + "=" + value);
    execvpe(command[0].c_str(), pointers_to(command).data(), pointers_to(entries).data());
  } else {
    // This form also runs a script that has no #! line, as a shell would.
    execvp(command[0].c_str(), pointers_to(command).data());
  }
  fail_with_errno("run", command[0]);
}

}  // namespace felloe::wrapper
