#include "jobs/hook_state.hpp"

#include "base/log.hpp"
#include "base/named_secrets.hpp"
#include "jobs/observation.hpp"
#include "scan/scan.hpp"
#include "toolchain/conda_gcc.hpp"

namespace felloe::jobs {
namespace {

std::string keep_files(const environment::Sandbox& sandbox, const Strings& secret_names) {
  scan::NamedFiles files;
  store::Tree tree;
  for (const fs::path& path : sandbox.files()) {
    const std::string name = path.lexically_relative(sandbox.root()).string();
    const fs::file_status status = fs::symlink_status(path);
    const std::string spelled =
        fs::is_symlink(status) ? name + fs::read_symlink(path).string() : name;
    if (mask_secrets(spelled) != spelled) continue;
    if (fs::is_directory(status)) tree[name] = {.kind = store::TreeEntry::Kind::folder};
    if (fs::is_symlink(status)) store::add_to_tree(tree, path, name);
    if (fs::is_regular_file(status)) files[name] = path;
  }
  if (const Variables secrets = secrets_to_search_for(secret_names); !secrets.empty()) {
    for (const scan::Finding& finding : scan::find_values({}, files, secrets)) {
      log_line(fmt::format("/{} holds a secret, and is not kept for the test", finding.path));
      files.erase(finding.path);
    }
  }
  for (const auto& [name, path] : files) store::add_to_tree(tree, path, name);
  return tree.empty() ? "" : store::save_tree(tree);
}

fs::path install_for_test(const Setup& setup, const Resources& resources) {
  environment::Settings settings = setup.settings;
  settings.accelerator = {};
  settings.target.arch = host_arch();
  const tools::CondaRequest request = toolchain::linux_packages_request(settings);
  if (request.specs.empty()) return {};
  tools::Pins& pins = resources.provisioner.pins();
  if (pins.sources().lock_file.empty() || pins.find(tools::request_text(request)))
    return resources.provisioner.prefix(request);

  // `felloe lock` runs no test, so it cannot know what only a test installs.
  Observer(setup, resources).cannot_be_reused("it installs packages that the lock file lacks");
  tools::PinSources unlocked = pins.sources();
  unlocked.lock_file.clear();
  tools::Provisioner provisioner(unlocked);
  fs::path prefix = provisioner.prefix(request);
  resources.provisioner.leases().hold(prefix);
  return prefix;
}

}  // namespace

HookState keep_hook_state(const environment::Environment& environment) {
  const recipe::Environment& settings = environment.settings().environment;
  HookState state{.system_packages = settings.installed};
  if (const auto& sandbox = environment.sandbox())
    state.files = keep_files(*sandbox, settings.secrets);
  return state;
}

void restore_for_test(const HookState& state, const Setup& setup,
                      environment::Environment& environment, const Resources& resources) {
  if (const auto& sandbox = environment.sandbox(); sandbox && !state.files.empty())
    store::check_out(store::load_tree(state.files), sandbox->root());
  if (setup.settings.environment.installed.empty()) return;
  const fs::path prefix = install_for_test(setup, resources);
  if (!prefix.empty()) tools::prepend_path(environment.variables(), "PATH", prefix / "bin");
}

}  // namespace felloe::jobs
