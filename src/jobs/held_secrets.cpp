#include "jobs/held_secrets.hpp"

#include "base/named_secrets.hpp"
#include "store/cache.hpp"
#include "store/tree.hpp"
#include "toolchain/cargo_settings.hpp"

namespace felloe::jobs {

HeldSecrets find_held_secrets(const Setup& setup, const fs::path& wheel, const Variables& trees) {
  Strings patterns = setup.settings.environment.secrets;
  patterns.emplace_back(toolchain::cargo_token_variables);
  const Variables secrets = secrets_to_search_for(patterns);
  if (secrets.empty()) return {};
  HeldSecrets held;
  for (const scan::Finding& finding : scan::find_values(wheel, files_of(trees), secrets))
    held.push_back({finding.path, finding.message});
  return held;
}

Variables blobs_with_secrets(const Setup& setup, const std::string& tree) {
  const Variables secrets = secrets_to_search_for(setup.settings.environment.secrets);
  if (secrets.empty() || tree.empty()) return {};
  scan::NamedFiles files;
  for (const std::string& blob : store::blobs_of(store::load_tree(tree)))
    files[blob] = cache_entry("blobs", blob);
  Variables blobs;
  for (const scan::Finding& finding : scan::find_values({}, files, secrets))
    blobs[finding.path] = finding.message;
  return blobs;
}

std::vector<scan::Finding> as_findings(const HeldSecrets& held) {
  std::vector<scan::Finding> findings;
  for (const HeldSecret& secret : held) {
    findings.push_back({.rule = scan::secret_value_rule,
                        .level = scan::Level::error,
                        .path = secret.path,
                        .message = secret.message,
                        .subject = secret.message});
  }
  return findings;
}

scan::NamedFiles files_of(const Variables& trees) {
  scan::NamedFiles files;
  for (const auto& [folder, tree] : trees) {
    if (tree.empty()) continue;
    files[folder + "/"] = cache_entry("blobs", tree);
    for (const auto& [path, entry] : store::load_tree(tree)) {
      if (entry.is_blob()) files[folder + "/" + path] = cache_entry("blobs", entry.content);
    }
  }
  return files;
}

}  // namespace felloe::jobs
