// `environment.confine`: commands that were written for a throw-away container, outside one.
//
// They may write to the job's folders alone. What they install into /usr/local, /opt or /tmp goes
// to the job's "machine" folder, where the compilers, the repair and later commands find it. In a
// mount namespace those paths lead there. Landlock cannot do that, so DESTDIR leads installers
// there, and other writes are refused.
#pragma once

#include "base/confinement.hpp"
#include "base/process.hpp"
#include "environment/settings.hpp"

namespace felloe::environment {

// felloe's first argument where it is to confine itself and then become the rest.
constexpr std::string_view confine_command = "confine";
[[noreturn]] void become_confined(const Strings& arguments);

class Sandbox {
 public:
  // `variables` are felloe's own, from before the set-up script. With `hides_usr_local`, the
  // machine's programs and libraries in /usr/local give way to empty folders.
  Sandbox(const Request& request, const Variables& variables, bool hides_usr_local);

  Confinement kind() const { return confines_.kind; }
  // Stands for the root folder.
  const fs::path& root() const { return confines_.own_root; }
  fs::path usr_local() const { return root() / "usr/local"; }

  Command confined(Command command) const;
  // For a program that only has to find what the commands left, such as a build backend.
  Command with_same_view(Command command) const;

  // Where the file is that a confined command knows by this path.
  fs::path real_path(const fs::path& path) const;
  // What the commands left below root(): files, links and folders.
  std::vector<fs::path> files() const;

 private:
  bool is_scaffolding(const fs::path& path) const;

  Confines confines_;
};

}  // namespace felloe::environment
