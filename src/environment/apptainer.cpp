#include "environment/apptainer.hpp"

namespace felloe::environment {
namespace {

// The value of --mount is a line of CSV.
std::string mount_option(const Mount& mount) {
  const auto field = [](std::string_view name, const fs::path& path) {
    return fmt::format("\"{}={}\"", name, replace_all(path.string(), "\"", "\"\""));
  };
  return fmt::format("--mount=type=bind,{},{}{}", field("source", mount.outside),
                     field("destination", mount.inside), mount.is_read_only() ? ",ro" : "");
}

// --writable-tmpfs holds only 64 MB by default, so the changes to throw away go to a folder.
Strings overlay_options(const std::optional<Layer>& layer, const fs::path& scratch) {
  if (layer && layer->is_new) return {"--overlay", layer->folder};
  make_unshared_folder(scratch);
  if (!layer) return {"--overlay", scratch};
  return {"--overlay", layer->folder.string() + ":ro", "--overlay", scratch};
}

Variables client_variables(const Container& container, Variables inner) {
  Variables variables = current_variables();
  // Through these, the user's shell would add variables and folders that are in no key.
  std::erase_if(variables, [](const auto& item) {
    return glob_match_any({"APPTAINERENV_*", "SINGULARITYENV_*", "APPTAINER_BIND*",
                           "SINGULARITY_BIND*", "APPTAINER_MOUNT", "APPTAINER_OVERLAY*"},
                          item.first);
  });
  inner.insert(container.variables.begin(), container.variables.end());
  inner.erase("HOME");  // Apptainer sets it, and allows no other value
  for (const auto& [name, value] : inner) variables["APPTAINERENV_" + name] = value;
  return variables;
}

}  // namespace

std::string Apptainer::start_hint() const {
  return "felloe needs Apptainer 1.1 and the right to make user namespaces; if the cache's file "
         "system takes no overlay, set FELLOE_CACHE_DIR to a folder on a local disk";
}

Command Apptainer::command_for(const Container& container, const UnpackedImage& image,
                               const fs::path& scratch) {
  const auto own = find_program("apptainer");
  // With a range of ids, the cache would get files that the user cannot remove. The host's
  // `fakeroot` works only where the image has a glibc as new as the host's.
  Command command{{own ? *own : conda_program("apptainer", "apptainer"), "--quiet", "exec",
                   "--fakeroot", "--ignore-subuid", "--ignore-fakeroot-command", "--containall",
                   "--no-eval", "--no-mount=home,tmp,cwd", "--pwd=/"},
                  client_variables(container, image.variables)};
  Strings& arguments = command.arguments;
  extend(arguments, overlay_options(container.layer, scratch));
  if (container.network == "none") extend(arguments, {"--net", "--network=none"});
  for (const Mount& mount : container.mounts) arguments.push_back(mount_option(mount));
  for (const std::string& device : container.devices) arguments.push_back("--bind=" + device);
  if (container.gpu == AcceleratorKind::rocm) arguments.emplace_back("--rocm");
  if (container.gpu == AcceleratorKind::cuda) arguments.emplace_back("--nv");
  extend(arguments, container.engine_arguments);
  extend(arguments, {image.root, container.program});
  extend(arguments, container.arguments);
  return command;
}

}  // namespace felloe::environment
