#include "environment/bubblewrap.hpp"

#include "base/glob.hpp"
#include "environment/image_files.hpp"

namespace felloe::environment {
namespace {

// What root may do under Podman. It may not mount, so a read-only folder stays so.
Strings capability_options() {
  Strings options{"--cap-drop", "ALL"};
  for (const std::string& name :
       split_words("CHOWN DAC_OVERRIDE FOWNER FSETID KILL NET_BIND_SERVICE SETFCAP SETGID SETPCAP "
                   "SETUID SYS_CHROOT"))
    extend(options, {"--cap-add", "CAP_" + name});
  return options;
}

Strings root_options(const fs::path& image, const std::optional<Layer>& layer) {
  if (!layer) return {"--overlay-src", image, "--tmp-overlay", "/"};
  if (layer->is_new)
    return {"--overlay-src", image, "--overlay", layer->changes(), layer->folder / "work", "/"};
  return {"--overlay-src", image, "--overlay-src", layer->changes(), "--tmp-overlay", "/"};
}

Strings mount_options(const Container& container, const fs::path& image) {
  std::vector<fs::path> folders{image};
  if (container.layer) folders.insert(folders.begin(), container.layer->changes());
  std::vector<Mount> wanted;
  for (const char* path : {"/sys", "/etc/hosts", "/etc/resolv.conf"}) {
    if (fs::exists(path)) wanted.push_back({path, path, "ro"});
  }
  wanted.insert(wanted.end(), container.mounts.begin(), container.mounts.end());

  Strings options;
  std::vector<Mount> made;
  for (Mount mount : wanted) {
    // bubblewrap would follow an absolute link, such as /etc/ssl/certs, outside the image.
    mount.inside = resolve_inside(mount.inside, folders, made);
    extend(options, {mount.is_read_only() ? "--ro-bind" : "--bind", mount.outside, mount.inside});
    made.push_back(mount);
  }
  return options;
}

Strings device_options(const Container& container) {
  Strings devices = container.devices;
  if (container.gpu == AcceleratorKind::rocm) extend(devices, {"/dev/kfd", "/dev/dri"});
  if (container.gpu == AcceleratorKind::cuda) {
    for (const std::string& name : find_matches("/dev", "nvidia*"))
      devices.push_back("/dev/" + name);
  }
  Strings options;
  for (const std::string& device : devices) {
    const Strings parts = split(device, ":");
    extend(options, {"--dev-bind", parts.at(0), parts.size() > 1 ? parts[1] : parts[0]});
  }
  return options;
}

}  // namespace

std::string Bubblewrap::start_hint() const {
  return "bubblewrap needs Linux 5.11 and the right to make user namespaces; for "
         "environment.before-all, FELLOE_CACHE_DIR must be on a local disk, and not on NFS or in a "
         "container's own overlay";
}

Command Bubblewrap::command_for(const Container& container, const UnpackedImage& image,
                                const fs::path& /*scratch*/) {
  // The container inherits these variables, so their values are in no argument.
  Command command{{conda_program("bubblewrap", "bwrap"), "--unshare-user", "--uid", "0", "--gid",
                   "0", "--unshare-pid", "--unshare-ipc", "--die-with-parent", "--chdir", "/"},
                  container.variables};
  Strings& arguments = command.arguments;
  extend(arguments, capability_options());
  if (container.network == "none") arguments.emplace_back("--unshare-net");
  if (!container.interactive) arguments.emplace_back("--new-session");
  if (const auto terminal = variable("TERM"); terminal && container.interactive)
    command.variables->emplace("TERM", *terminal);
  // The image's own, such as LD_LIBRARY_PATH, must not act on bubblewrap.
  for (const auto& [name, value] : image.variables) extend(arguments, {"--setenv", name, value});
  extend(arguments, root_options(image.root, container.layer));
  extend(arguments, {"--proc", "/proc", "--dev", "/dev"});
  extend(arguments, mount_options(container, image.root));
  extend(arguments, device_options(container));
  extend(arguments, container.engine_arguments);
  extend(arguments, {"--", container.program});
  extend(arguments, container.arguments);
  return command;
}

}  // namespace felloe::environment
