#include "environment/stand_ins.hpp"

#include <algorithm>

#include "base/confinement.hpp"
#include "base/console.hpp"
#include "base/file.hpp"
#include "base/os.hpp"
#include "environment/system_packages.hpp"
#include "model/package_managers.hpp"
#include "store/own_program.hpp"
#include "toolchain/wrappers.hpp"
#include "tools/venv.hpp"

namespace felloe::environment {
namespace {

// They choose where packages come from, which is always conda-forge.
const Strings& repository_managers() {
  static const Strings names = split_words("yum-config-manager add-apt-repository crb");
  return names;
}

// What a job tells its stand-ins.
struct JobState {
  int process = 0;  // none where it cannot start again
  bool is_confined = false;
  Strings installed;
  Variables own_names;
};
FELLOE_FIELDS(JobState, process, is_confined, installed, own_names)

fs::path file_in(const fs::path& work, std::string_view name) {
  return work / "stand-ins" / name;
}

Strings read_list(const fs::path& file) {
  return fs::exists(file) ? read_json(file).get<Strings>() : Strings{};
}

void write_stand_in(const fs::path& work, const fs::path& folder, const std::string& program) {
  const Strings words{store::own_program().file, std::string(stand_in_command), work, program};
  write_file(folder / program,
             fmt::format("#!/bin/sh\nexec {} \"$@\"\n", toolchain::quote_words(words)), 0755);
}

[[noreturn]] void become_the_machines(const std::string& program, Strings arguments) {
  const auto found = find_program(program, "/usr/bin:/bin:/usr/sbin:/sbin");
  if (!found) fail("this machine has no {}", program);
  arguments.insert(arguments.begin(), *found);
  become(std::move(arguments));
}

void install(const fs::path& work, const JobState& job, const Strings& names) {
  Strings present;
  for (const std::string& name : job.installed)
    extend(present, conda_packages_for(name, job.own_names));
  Strings wanted;
  Strings lacking;
  for (const std::string& name : names) {
    const Strings packages = conda_packages_for(name, job.own_names);
    say(packages.empty() ? fmt::format("{} needs no package in the conda environment\n", name)
                         : fmt::format("{} is conda-forge's {}\n", name, join(packages, " and ")));
    if (std::ranges::all_of(packages, [&](const std::string& each) { return has(present, each); }))
      continue;
    wanted.push_back(name);
    extend(lacking, packages);
  }
  if (wanted.empty()) return;
  if (job.process != 0) {
    // A command may have several calls under way. Those that lose are made again.
    write_file(file_in(work, "wanted.json"), compact_json(wanted));
    if (kill_callers_below(job.process)) return;
  }
  throw Error("packages cannot be added to an environment that is in use",
              fmt::format("add {} to environment.packages", join(lacking, " and ")));
}

void run_package_manager(const fs::path& work, const JobState& job, const std::string& program,
                         const Strings& arguments) {
  try {
    within(program, [&] { install(work, job, packages_to_install(arguments)); });
  } catch (const Error& error) {
    const fs::path file = file_in(work, "refusal.json");
    if (!fs::exists(file)) write_file(file, compact_json(Strings{error.what(), error.hint()}));
    throw;
  }
}

// A command that is not confined keeps the real sudo for all but the stand-ins.
void run_sudo(const JobState& job, const Strings& arguments) {
  Strings command = command_of_sudo(arguments);
  const bool names_stand_in = std::ranges::any_of(command, [](const std::string& word) {
    return is_package_manager(word) || has(repository_managers(), word);
  });
  if (!job.is_confined && !names_stand_in) become_the_machines("sudo", arguments);
  if (command.empty()) return;
  command.insert(command.begin(), "env");
  become(std::move(command));
}

void run_auditwheel(const fs::path& work, const Strings& arguments) {
  Strings command{own_executable()};
  extend(command, arguments);
  const auto subcommand =
      std::find_if(command.begin() + 1, command.end(),
                   [](const std::string& word) { return !word.starts_with('-'); });
  if (subcommand == command.end() || *subcommand != "repair") become(std::move(command));

  Strings excluded = excluded_by_auditwheel(work);
  Strings flags;
  for (std::size_t i = 1; i < command.size(); ++i) {
    const auto joined = split_once(command[i], "=");
    flags.emplace_back(joined ? joined->first : command[i]);
    if (flags.back() != "--exclude" || (!joined && i + 1 == command.size())) continue;
    excluded.emplace_back(joined ? joined->second : command[i + 1]);
  }
  write_file(file_in(work, "excluded.json"), compact_json(excluded));

  // The finish job knows the recipe, so it is left to write the SBOM and to judge these.
  std::vector<Strings> defaults{
      {"--no-sbom"}, {"--disable-isa-ext-check"}, {"--executable-stack", "allow"}};
  const auto settings = read_json(file_in(work, "auditwheel.json")).get<AuditwheelSettings>();
  for (const std::string& name : settings.deferred) extend(command, {"--exclude", name});
  if (settings.hermetic)
    defaults.push_back({"--ldpaths", variable("LD_LIBRARY_PATH").value_or(work / "stand-ins")});
  for (const Strings& option : defaults) {
    if (!has(flags, option[0])) extend(command, option);
  }
  become(std::move(command));
}

}  // namespace

void run_stand_in(const Strings& arguments) {
  if (arguments.size() < 2) fail("a stand-in needs a job's folder and a program's name");
  const fs::path work = arguments[0];
  const std::string& program = arguments[1];
  const Strings rest(arguments.begin() + 2, arguments.end());
  if (program == "auditwheel") return run_auditwheel(work, rest);

  const auto job = read_json(file_in(work, "job.json")).get<JobState>();
  if (program == "sudo") return run_sudo(job, rest);
  if (is_package_manager(program)) return run_package_manager(work, job, program, rest);
  // Programs find the job's /usr/local by their run paths, so there is no cache to bring up to
  // date.
  const bool only_asks = has(rest, "-p") || has(rest, "--print-cache") || has(rest, "-n");
  if (program == "ldconfig" && only_asks) become_the_machines(program, rest);
}

fs::path write_system_stand_ins(const Request& request) {
  const recipe::Environment& settings = request.settings.environment;
  const JobState job{request.for_shell ? 0 : own_process_id(), settings.confine, settings.installed,
                     settings.system_packages};
  write_file(file_in(request.work, "job.json"), compact_json(job));
  Strings programs{"sudo"};
  // A hook often tells the system by which package manager it finds.
  extend(programs, package_managers(request.settings.target.libc));
  extend(programs, repository_managers());
  if (settings.confine) programs.emplace_back("ldconfig");
  fs::path folder = file_in(request.work, "system");
  for (const std::string& program : programs) write_stand_in(request.work, folder, program);
  return folder;
}

Strings wanted_packages(const fs::path& work) {
  return read_list(file_in(work, "wanted.json"));
}

std::optional<Error> take_refusal(const fs::path& work) {
  const Strings refusal = read_list(file_in(work, "refusal.json"));
  if (refusal.empty()) return std::nullopt;
  remove_tree(file_in(work, "refusal.json"));
  return Error(refusal[0], refusal.at(1));
}

void add_auditwheel(const fs::path& work, const AuditwheelSettings& settings,
                    Variables& variables) {
  write_file(file_in(work, "auditwheel.json"), compact_json(settings));
  const fs::path folder = file_in(work, "repair");
  write_stand_in(work, folder, "auditwheel");
  write_file(folder / "auditwheel.py",
             "import os, sys\nos.execv(__file__[:-3], [\"auditwheel\", *sys.argv[1:]])\n");
  tools::prepend_path(variables, "PATH", folder);
  tools::prepend_path(variables, "PYTHONPATH", folder);
  for (auto each = settings.folders.rbegin(); each != settings.folders.rend(); ++each)
    tools::prepend_path(variables, "AUDITWHEEL_LD_LIBRARY_PATH", *each);
}

Strings excluded_by_auditwheel(const fs::path& work) {
  return read_list(file_in(work, "excluded.json"));
}

Strings command_of_sudo(const Strings& arguments) {
  const Strings with_values = split_words("-u -g -p -C -D -R -T -U --user --group --prompt");
  std::size_t first = 0;
  while (first < arguments.size() && arguments[first].starts_with('-')) {
    const std::string& option = arguments[first++];
    if (option == "--") break;
    if (has(with_values, option) && first < arguments.size()) ++first;
  }
  return {arguments.begin() + static_cast<std::ptrdiff_t>(first), arguments.end()};
}

}  // namespace felloe::environment
