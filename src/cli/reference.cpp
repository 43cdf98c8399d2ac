// Prints the generated parts of the manual, from the tables that the program itself runs on.
#include "recipe/reference.hpp"

#include <algorithm>

#include "base/console.hpp"
#include "base/data_file.hpp"
#include "base/json.hpp"
#include "cli/command.hpp"
#include "recipe/node.hpp"
#include "recipe/schema.hpp"
#include "scan/rules.hpp"

namespace felloe::cli {
namespace {

std::string row(const Strings& cells) {
  std::string line = "|";
  for (const std::string& cell : cells) line += " " + replace_all(cell, "|", "\\|") + " |";
  return line + "\n";
}

// Text for a terminal, with what Markdown would take for markup escaped.
std::string plain(const std::string& text) {
  Strings parts = split(text, "`");
  for (std::size_t i = 0; i < parts.size(); i += 2) {
    for (const std::string mark : {"*", "<", "$"})
      parts[i] = replace_all(parts[i], mark, "\\" + mark);
  }
  return join(parts, "`");
}

std::string command_section(Subcommand& command) {
  const About about = command.about();
  std::string usage = "felloe " + about.name;
  std::string rows;
  for (const Option& option : command.options()) {
    const bool several = std::holds_alternative<Strings*>(option.target);
    std::string name = replace_all(option.names, ",", ", ");
    std::string help = plain(option.help) + ".";
    if (option.names.starts_with('-')) {
      if (!option.value_name.empty()) name += " " + option.value_name;
      if (several) help += " May be repeated.";
      if (option.required) help += " Required.";
    } else {
      if (several) name += "...";
      usage += option.required ? " " + name : " [" + name + "]";
    }
    if (!option.variable.empty()) help += fmt::format(" Also `{}`.", option.variable);
    rows += row({"`" + name + "`", help});
  }
  std::string text = fmt::format("\n## {}\n\n`{}`: {}.", about.name, usage, plain(about.summary));
  for (const std::string& alias : about.aliases) text += fmt::format(" Also `felloe {}`.", alias);
  text += fmt::format("\n\nExample: `{}`", about.example);
  return text + (rows.empty() ? "\n" : "\n\n| Argument | Meaning |\n|---|---|\n" + rows);
}

std::string commands_page() {
  std::string page =
      "# Commands\n\n`felloe reference commands` prints this page. Every command also takes `-v` "
      "to say more, and `--help`.\n[Outputs](outputs.md) has the exit codes.\n";
  for (const auto& command : subcommands()) {
    if (!command->about().hidden) page += command_section(*command);
  }
  return page;
}

std::string audit_section() {
  std::string text =
      "\n## Findings of an audit\n\n| Id | Meaning | A repair fixes it |\n|---|---|---|\n";
  const Json file = read_data_file("audit_findings.toml");
  for (const Json& finding : file.at("finding")) {
    text += row({finding.at("id").text(), finding.at("meaning").text(),
                 finding.value("is_repaired", false) ? "yes" : ""});
  }
  return text;
}

std::string rules_page() {
  std::string page =
      "# Scan rules\n\n`felloe reference rules` prints this page. [Scanning](scan.md) explains "
      "what blocks, and how to accept a finding.\n";
  std::string group;
  for (const scan::Rule& rule : scan::rules()) {
    if (rule.group != group)
      page += fmt::format("\n## {}\n\n| Rule | Level | What is wrong | Fix |\n|---|---|---|---|\n",
                          rule.group);
    group = rule.group;
    page += row({rule.id + " " + rule.name, std::string(scan::level_name(rule.level)),
                 plain(rule.summary), plain(rule.fix)});
  }
  return page + audit_section();
}

class Reference : public Subcommand {
 public:
  About about() const override {
    return {.name = "reference",
            .summary = "Print the reference of commands, recipe keys or rules, or the schema",
            .task = Task::set_up,
            .example = "felloe reference keys"};
  }

  std::vector<Option> options() override {
    return {{"TOPIC", &topic_, "", "commands, keys, rules, or schema for a recipe's JSON Schema",
             true}};
  }

  ExitCode run() override {
    print(page());
    return ExitCode::success;
  }

 private:
  std::string page() const {
    if (topic_ == "commands") return commands_page();
    if (topic_ == "keys") return recipe::keys_as_markdown();
    if (topic_ == "rules") return rules_page();
    if (topic_ == "schema") return pretty_json(recipe::recipe_schema());
    throw Error(fmt::format("there is no reference of \"{}\"", topic_),
                recipe::suggest(topic_, {"commands", "keys", "rules", "schema"}), ExitCode::usage);
  }

  std::string topic_;
};

const Registered<Reference> registered;

}  // namespace
}  // namespace felloe::cli
