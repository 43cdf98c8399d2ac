#include "pipeline/options.hpp"

#include "base/error.hpp"
#include "recipe/placeholders.hpp"

namespace felloe::pipeline {

Os os_of(const recipe::Build& build) {
  return Target::from_tag(build.platform).value().os;
}

std::unique_ptr<authenticode::CodeSigner> code_signer(const recipe::Build& build,
                                                      const fs::path& recipe_folder) {
  const recipe::Authenticode& settings = build.authenticode;
  return authenticode::code_signer(
      os_of(build), {.files = settings.files,
                     .key = recipe::recipe_path(recipe_folder, settings.key),
                     .certificate = recipe::recipe_path(recipe_folder, settings.certificate),
                     .timestamp_url = settings.timestamp_url,
                     .command = recipe::fill(settings.command, {{"recipe", recipe_folder.string()}},
                                             recipe::Syntax::shell)});
}

std::string field_of(const recipe::Options& table, const std::string& name) {
  return table.contains(name) ? join(table.at(name), " ") : "";
}

identity::IdentityOptions identity_options(const recipe::Identity& identity) {
  return {.name = identity.name,
          .version = identity.version,
          .nightly = identity.nightly,
          .local_version = identity.local_version,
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

void check_options(const recipe::Build& build) {
  within(build.id + ": [wheel]", [&] { identity::check_identity(identity_options(build.wheel)); });
  within(build.id + ": [scan]", [&] { scan::check_options(scan_options(build.scan)); });
}

}  // namespace felloe::pipeline
