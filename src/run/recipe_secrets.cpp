#include "run/recipe_secrets.hpp"

#include "base/file.hpp"
#include "base/json_walk.hpp"
#include "base/named_secrets.hpp"
#include "environment/variables.hpp"
#include "jobs/job_types.hpp"
#include "recipe/build_json.hpp"
#include "recipe/placeholders.hpp"
#include "tools/network.hpp"

namespace felloe::run {
namespace {

// A value that is only a placeholder says where the secret is, and not what it is.
void add_table(const Variables& table, const Strings& patterns) {
  for (const auto& [name, value] : table) {
    const Strings used = recipe::placeholders_in(value);
    const bool is_placeholder = !used.empty() && value == "{" + used[0] + "}";
    if (environment::selects(patterns, variable_name(name)) && !is_placeholder)
      add_named_secret(variable_name(name), value);
  }
}

// Shell text is written down before it runs, so a value that it spells out as NAME=VALUE must be
// known by then. Any other value is learnt from the script's variables once it has run.
void add_assignments(std::string_view script, const Strings& patterns) {
  constexpr std::string_view name_characters =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
  for (std::size_t at = script.find('='); at != script.npos; at = script.find('=', at + 1)) {
    const std::string_view before = script.substr(0, at);
    const std::string name =
        variable_name(before.substr(before.find_last_not_of(name_characters) + 1));
    if (name.empty() || !environment::selects(patterns, name)) continue;
    std::string_view value = script.substr(at + 1);
    const bool is_literal = value.starts_with('\'');
    if (is_literal || value.starts_with('"')) {
      value = value.substr(1, value.find(value[0], 1) - 1);
    } else {
      value = value.substr(0, value.find_first_of(" \t\r\n;&|)\"'"));
    }
    const bool is_computed = !is_literal && value.find_first_of("$`") != value.npos;
    if (!is_computed && recipe::placeholders_in(value).empty()) add_named_secret(name, value);
  }
}

bool has_its_type(const engine::Job& job) {
  try {
    jobs::with_job_type(job.step, [&]<typename Job>(Job) { job.spec.get<typename Job::Spec>(); });
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

void add_secrets_of(const recipe::Build& build, const fs::path& project,
                    const fs::path& recipe_folder) {
  const Strings& patterns = build.environment.secrets;
  add_named_secrets(environment::passed_variables(patterns));
  for (const Variables* table : {&build.test.env, &build.compile.env, &build.dependencies.env,
                                 &build.environment.build_args}) {
    add_table(*table, patterns);
  }

  Strings texts;
  Json settings = recipe::settings_json(build);
  for_each_text(settings, [&](const Json& text) { texts.push_back(text.text()); });
  if (const auto file = environment::setup_file(build.environment.setup, project, recipe_folder))
    texts.push_back(read_file(*file));
  for (const std::string& text : texts) add_assignments(text, patterns);
  for (const std::string& text : texts) add_logins(text);
  for (const auto& [name, value] : tools::network_variables()) add_logins(value);
  add_private_text("FELLOE_AUTHENTICODE_COMMAND", build.authenticode.command);
  add_private_text("FELLOE_CODESIGN_COMMAND", build.codesign.command);
}

void hide_secrets_of(engine::Job& job) {
  for_each_text(job.spec, [&](Json& text) {
    const Json plain = text;
    text = hide_secrets(plain.text());
    if (text != plain && !has_its_type(job)) text = plain;
  });
}

}  // namespace felloe::run
