#include "jobs/options.hpp"

#include "base/error.hpp"
#include "base/json_walk.hpp"
#include "codesign/code_signer.hpp"
#include "diff/earlier_wheel.hpp"
#include "recipe/placeholders.hpp"
#include "wheel/requirement.hpp"

namespace felloe::jobs {

std::string field_of(const recipe::Options& table, const std::string& name) {
  return join(values_of(table, name), " ");
}

Strings values_of(const recipe::Options& table, const std::string& name) {
  return table.contains(name) ? table.at(name) : Strings{};
}

identity::IdentityOptions identity_options(const recipe::Identity& identity) {
  return {.name = identity.name,
          .version = identity.version,
          .nightly = identity.nightly,
          .local_version = identity.local_version,
          .build_tag = identity.build_tag,
          .remove_requirements = identity.remove_required,
          .replace_requirements = identity.replace_required,
          .add_requirements = identity.required};
}

scan::ScanOptions scan_options(const recipe::Scan& scan) {
  scan::ScanOptions options{.fail_on = scan.fail_on, .scanners = scan.command};
  for (const recipe::Options& table : scan.exclude) {
    const auto globs = [&](const std::string& name) {
      return table.contains(name) ? table.at(name) : Strings{"*"};
    };
    for (const std::string& rule : globs("rule")) {
      for (const std::string& path : globs("path"))
        options.exclusions.push_back({rule, path, field_of(table, "reason")});
    }
  }
  return options;
}

codesign::SigningOptions signing_options(const recipe::Authenticode& windows,
                                         const recipe::Codesign& macos,
                                         const fs::path& recipe_folder) {
  const auto filled = [&](const std::string& command) {
    return recipe::fill(command, {{"recipe", recipe_folder.string()}}, recipe::Syntax::shell);
  };
  return {.windows = {.files = windows.files,
                      .key = recipe::recipe_path(recipe_folder, windows.key),
                      .certificate = recipe::recipe_path(recipe_folder, windows.certificate),
                      .timestamp_url = windows.timestamp_url,
                      .command = filled(windows.command)},
          .macos_command = filled(macos.command)};
}

void check_options(const recipe::Build& build, const fs::path& recipe_folder, Step until) {
  const std::string id = build.id.text();
  const recipe::Identity sample = with_each_text(build.wheel, recipe::with_sample_versions);
  within(id + ": [wheel]", [&] { identity::check_identity(identity_options(sample)); });
  within(id + ": [scan]", [&] { scan::check_options(scan_options(build.scan)); });
  const std::string& release = build.scan.last_release;
  if (!release.empty() && !diff::names_release_by_path(release)) {
    try {
      wheel::Requirement::parse(release);
    } catch (const Error& error) {
      throw Error(fmt::format("{}: scan.last-release: {}", id, error.what()),
                  "write NAME, NAME==VERSION, or a path with a slash in it", ExitCode::usage);
    }
  }

  if (until < Step::finish) return;
  const auto signer = codesign::code_signer(
      build.target().os, signing_options(build.authenticode, build.codesign, recipe_folder));
  within(id + ": [authenticode]", [&] { signer->check_options(); });
}

std::optional<std::string> requirements_file(std::string_view requirement) {
  for (const std::string_view option : {"--requirement=", "--requirement ", "-r"}) {
    if (requirement.starts_with(option))
      return std::string(trim(requirement.substr(option.size())));
  }
  if (requirement.ends_with(".txt") && !contains(requirement, "://"))
    return std::string(requirement);
  return std::nullopt;
}

}  // namespace felloe::jobs
