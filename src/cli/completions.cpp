// Completion in shells. Their scripts only hand the line to `felloe complete`, so they never go
// out of date. Where it prints nothing, they complete a file's name.
#include "base/console.hpp"
#include "base/embedded.hpp"
#include "cli/command.hpp"
#include "recipe/keys.hpp"
#include "recipe/values.hpp"

namespace felloe::cli {
namespace {

Strings values_of(const std::string& flag) {
  Strings values;
  if (flag == "--python") {
    for (const Interpreter& python : recipe::supported_pythons()) values.push_back(python.name());
  }
  if (flag == "--set") {
    recipe::Build any;
    for (const recipe::Key& key : recipe::keys_of(any))
      values.push_back(fmt::format("{}=", key.name));
  }
  return values;
}

// What may follow `before`, the words after the program's name.
Strings candidates(const Strings& before, bool wants_flag) {
  const std::string typed = join(before, " ") + " ";
  Strings found;
  for (const auto& command : subcommands()) {
    const About about = command->about();
    if (about.hidden) continue;
    Strings names = about.aliases;
    names.push_back(about.name);
    for (const std::string& name : names) {
      Strings words = split_words(name);
      const std::string last = words.back();
      words.pop_back();
      if (words == before && !wants_flag) found.push_back(last);
      if (!typed.starts_with(name + " ")) continue;
      for (const Option& option : command->options()) {
        const Strings flags = split(option.names, ",");
        if (!option.names.starts_with('-')) continue;
        if (has(flags, before.back()) && !std::holds_alternative<bool*>(option.target))
          return values_of(flags.back());
        if (wants_flag) extend(found, flags);
      }
    }
  }
  if (wants_flag) extend(found, {"--help", before.empty() ? "--version" : "--verbose"});
  return found;
}

class Complete : public Subcommand {
 public:
  About about() const override {
    return {.name = "complete", .summary = "List what may end a line", .hidden = true};
  }
  std::vector<Option> options() override {
    return {{"LINE", &line_, "", "The command line, up to the cursor", true}};
  }

  ExitCode run() override {
    Strings words = split_words(line_);
    if (line_.ends_with(' ')) words.emplace_back();
    if (words.size() < 2) return ExitCode::success;
    const std::string& start = words.back();
    for (const std::string& word :
         candidates({words.begin() + 1, words.end() - 1}, start.starts_with('-'))) {
      if (word.starts_with(start) && !contains(start, "=")) print(word + "\n");
    }
    return ExitCode::success;
  }

 private:
  std::string line_;
};

class Completions : public Subcommand {
 public:
  About about() const override {
    return {.name = "completions",
            .summary = "Print a shell's completion script",
            .task = Task::set_up,
            .example = "felloe completions bash"};
  }
  std::vector<Option> options() override {
    return {{"SHELL", &shell_, "", "bash, zsh or fish", true}};
  }

  ExitCode run() override {
    if (!has({"bash", "zsh", "fish"}, shell_))
      throw Error(fmt::format("there are no completions for \"{}\"", shell_),
                  "the choices are bash, zsh, fish", ExitCode::usage);
    print(embedded_file("completions/felloe." + shell_));
    return ExitCode::success;
  }

 private:
  std::string shell_;
};

const Registered<Complete> registered_complete;
const Registered<Completions> registered;

}  // namespace
}  // namespace felloe::cli
