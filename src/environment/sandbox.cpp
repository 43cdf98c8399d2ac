#include "environment/sandbox.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/file.hpp"
#include "store/cache.hpp"
#include "store/own_program.hpp"
#include "toolchain/job_variables.hpp"
#include "wrapper/job_server.hpp"
#include "wrapper/paths.hpp"
#include "wrapper/preprocessor_cache.hpp"

namespace felloe::environment {
namespace {

const std::string confines_variable = "FELLOE_CONFINES";

const Strings& usr_local_folders() {
  static const Strings names = split_words("bin etc include lib lib64 libexec man sbin share src");
  return names;
}

std::vector<fs::path> writable_folders(const Request& request, const Variables& variables) {
  std::vector<fs::path> folders{request.work};
  if (!is_inside(request.source, request.work)) folders.push_back(request.source);
  // The dependencies are being installed, unless it is the wheel that is built.
  if (!request.prefix.empty() && !request.builds_wheel) folders.push_back(request.prefix);
  for (const char* name : {"CCACHE_DIR", "CARGO_HOME", "FELLOE_CARGO_CACHES",
                           wrapper::preprocessed_variable, wrapper::job_server_variable}) {
    for (const fs::path& cache : toolchain::folders_in(variables, name)) {
      fs::create_directories(cache);
      if (!is_inside(cache, request.work)) folders.push_back(cache);
    }
  }
  return folders;
}

}  // namespace

void become_confined(const Strings& arguments) {
  const Json confines = parse_json(variable(confines_variable).value_or(""), confines_variable);
  set_variable(confines_variable, "");
  confine_process(confines.get<Confines>());
  become(arguments);
}

Sandbox::Sandbox(const Request& request, const Variables& variables, bool hides_usr_local)
    : confines_{
          .kind = available_confinement(),
          .writable = writable_folders(request, variables),
          .own_root = wrapper::machine_folder(request.work),
          .replaced = {"/usr/local", "/opt", "/tmp", "/var/tmp", "/dev/shm", "/etc/ld.so.conf.d"},
          .readable = {cache_root(), request.recipe_folder}} {
  if (kind() == Confinement::none) {
    throw Error("environment.confine: this kernel allows neither a mount namespace nor Landlock",
                "build in containers, with --set environment.kind=container; or let the commands "
                "change this machine, with --set environment.confine=false");
  }
  // Such as the file of SSL_CERT_FILE, which may lie in /usr/local/share.
  for (const auto& [name, value] : variables) {
    std::error_code missing;
    if (value.starts_with('/') && fs::is_regular_file(value, missing))
      confines_.readable.emplace_back(value);
  }
  fs::create_directories(usr_local());
  if (hides_usr_local) {
    for (const std::string& name : usr_local_folders()) fs::create_directories(usr_local() / name);
  }
  if (kind() != Confinement::landlock) return;
  // With these links, DESTDIR does not move what is installed into the job's own folders.
  for (const fs::path& folder : confines_.writable) {
    const fs::path link = root() / folder.relative_path();
    if (fs::exists(fs::symlink_status(link))) continue;
    fs::create_directories(link.parent_path());
    fs::create_symlink(folder, link);
  }
}

Command Sandbox::confined(Command command) const {
  Variables& variables = command.variables.value();
  variables[confines_variable] = compact_json(confines_);
  if (kind() == Confinement::landlock) variables.emplace("DESTDIR", root());
  command.arguments.insert(command.arguments.begin(),
                           {store::own_program().file.string(), std::string(confine_command)});
  return command;
}

Command Sandbox::with_same_view(Command command) const {
  if (kind() != Confinement::mounts) return command;
  return confined(std::move(command));
}

fs::path Sandbox::real_path(const fs::path& path) const {
  const auto holds_it = [&](const fs::path& folder) { return is_inside(path, folder); };
  if (kind() != Confinement::mounts || std::ranges::none_of(confines_.replaced, holds_it))
    return path;
  fs::path own = root();
  for (const fs::path& part : path.relative_path()) {
    own /= part;
    if (is_mount_point(own)) return path;
  }
  std::error_code unreadable;
  return fs::exists(own, unreadable) ? own : path;
}

// Whether felloe made this entry below root(), and not a command.
bool Sandbox::is_scaffolding(const fs::path& path) const {
  const fs::path seen_as = "/" / path.lexically_relative(root());
  const auto leads_to = [&](const fs::path& folder) { return is_inside(folder, seen_as); };
  return is_mount_point(path) || std::ranges::any_of(confines_.writable, leads_to) ||
         std::ranges::any_of(confines_.replaced, leads_to) ||
         (path.parent_path() == usr_local() && has(usr_local_folders(), path.filename().string()));
}

std::vector<fs::path> Sandbox::files() const {
  std::vector<fs::path> found;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root())) {
    if (!is_scaffolding(entry.path())) found.push_back(entry.path());
  }
  return found;
}

}  // namespace felloe::environment
