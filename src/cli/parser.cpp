#include <CLI/CLI.hpp>

#include <algorithm>

#include "base/console.hpp"
#include "base/embedded.hpp"
#include "base/system.hpp"
#include "cli/command.hpp"

namespace felloe::cli {
namespace {

int verbosity = 0;

template <typename T>
CLI::Option* bind_value(CLI::App& app, const Option& option, T* target) {
  CLI::Option* added = app.add_option_function<std::string>(
      option.names, [target](const std::string& value) { *target = value; }, option.help);
  return option.names.starts_with('-') ? added->take_last() : added;
}

CLI::Option* bind_value(CLI::App& app, const Option& option, bool* target) {
  return app.add_flag_callback(
      option.names, [target] { *target = true; }, option.help);
}

CLI::Option* bind_value(CLI::App& app, const Option& option, std::optional<unsigned>* target) {
  const auto store = [target, names = option.names](const std::string& value) {
    const auto number = parse_number(value);
    if (!number || *number > 1'000'000) {
      throw CLI::ValidationError(names, "\"" + value + "\" is not a whole number up to a million");
    }
    *target = *number;
  };
  return app.add_option_function<std::string>(option.names, store, option.help)->take_last();
}

// CLI11 reads a value in square brackets as a list wherever extra arguments are allowed, which
// would break a glob; so only positional arguments allow them.
CLI::Option* bind_value(CLI::App& app, const Option& option, Strings* target) {
  return app.add_option(option.names, *target, option.help)
      ->allow_extra_args(!option.names.starts_with('-'));
}

void add_verbose_flag(CLI::App& app) {
  app.add_flag_callback(
      "-v,--verbose", [] { ++verbosity; }, "Say more");
}

void add_options(CLI::App& app, Subcommand& command) {
  for (const Option& option : command.options()) {
    CLI::Option* added =
        std::visit([&](auto* target) { return bind_value(app, option, target); }, option.target);
    added->type_name(option.value_name)->required(option.required);
    if (!option.variable.empty()) added->envname(option.variable);
  }
  add_verbose_flag(app);
}

const char* heading(Task task) {
  switch (task) {
    case Task::build:
      return "Build and test a project";
    case Task::inspect:
      return "Inspect any wheel";
    case Task::change:
      return "Change any wheel";
    case Task::release:
      return "Release";
    case Task::set_up:
      break;
  }
  return "Set up";
}

CLI::App& add_command(CLI::App& program, Subcommand& command) {
  const About about = command.about();
  const auto nested = split_once(about.name, " ");
  CLI::App* parent = nested ? program.get_subcommand(std::string(nested->first)) : &program;
  if (nested) parent->require_subcommand(0, 1);
  CLI::App& app =
      *parent->add_subcommand(nested ? std::string(nested->second) : about.name, about.summary);
  for (const std::string& alias : about.aliases) app.alias(alias);
  app.group(nested ? "Subcommands" : heading(about.task));
  if (about.hidden) app.group("");
  if (!about.hidden) app.footer("Example: " + about.example);
  // Adding the options of every command would cost more than a small repair does, so only the
  // command that was typed gets them.
  app.preparse_callback([&app, &command](std::size_t) { add_options(app, command); });
  return app;
}

[[noreturn]] void refuse(const CLI::App& program, const CLI::ParseError& error) {
  const CLI::App* app = &program;
  std::string typed = "felloe";
  while (!app->get_subcommands().empty()) {
    app = app->get_subcommands().front();
    typed += " " + app->get_name();
  }
  Strings known;
  for (const CLI::App* command : app->get_subcommands({})) known.push_back(command->get_name());
  for (const CLI::Option* option : app->get_options()) {
    for (const std::string& name : option->get_lnames()) known.push_back("--" + name);
  }
  for (const std::string& extra : app->remaining()) {
    if (const auto meant = closest(extra.substr(0, extra.find('=')), known)) {
      throw Error(fmt::format("`{}` does not take {}", typed, extra),
                  fmt::format("did you mean {}?", *meant), ExitCode::usage);
    }
  }
  throw Error(error.what(), fmt::format("see `{} --help`", typed), ExitCode::usage);
}

}  // namespace

std::vector<std::unique_ptr<Subcommand>>& subcommands() {
  static std::vector<std::unique_ptr<Subcommand>> all;
  return all;
}

bool verbose() {
  return verbosity > 0;
}

ExitCode parse_and_run(int argc, const char* const* argv) {
  CLI::App program("Build, repair, test and release native Python wheels.", "felloe");
  program.allow_windows_style_options(false);
  program.set_version_flag("-V,--version", fmt::format("felloe {}", felloe_version()));
  program.require_subcommand(0, 1);
  add_verbose_flag(program);
  program.footer("`felloe COMMAND --help` gives a command's options and an example.");

  std::ranges::sort(subcommands(), {}, [](const auto& command) {
    const About about = command->about();
    return std::pair(about.task, about.name);
  });
  std::vector<std::pair<const CLI::App*, Subcommand*>> commands;
  for (const auto& command : subcommands()) {
    commands.emplace_back(&add_command(program, *command), command.get());
  }
  try {
    program.parse(argc, argv);
  } catch (const CLI::Success& done) {
    program.exit(done);
    return ExitCode::success;
  } catch (const CLI::ParseError& error) {
    refuse(program, error);
  }
  // A group sorts before its commands, so the last match is the innermost command.
  for (auto entry = commands.rbegin(); entry != commands.rend(); ++entry) {
    if (entry->first->parsed()) return entry->second->run();
  }
  say(program.help());
  return ExitCode::usage;
}

}  // namespace felloe::cli
