#include "environment/namespace_engine.hpp"

#include "base/child.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "environment/image_files.hpp"
#include "store/cache.hpp"
#include "store/sharing.hpp"

namespace felloe::environment {
namespace {

// An image's files must belong to the user who runs it, so each user of a cache has a copy.
fs::path image_entry(const std::string& id) {
  return store::personal_entry("images", "unpacked-" + store::short_key(id));
}

// A file with the id that this name had when it was last pulled.
fs::path name_entry(const std::string& name) {
  return store::personal_entry("images", "name-" + store::short_key(name + host_architecture()));
}

std::string oci_platform() {
  static const Variables names{
      {"x86_64", "amd64"}, {"aarch64", "arm64"}, {"i686", "386"}, {"armv7l", "arm/v7"}};
  const std::string arch = host_architecture();
  return "linux/" + (names.contains(arch) ? names.at(arch) : arch);
}

std::string digest_of(const Json& descriptor) {
  const std::string& digest = descriptor.at("digest").text();
  if (!glob_match("sha256:*", digest) || contains(digest, "/"))
    fail("the image has the unknown kind of digest {}", digest);
  return digest.substr(digest.find(':') + 1);
}

fs::path blob_in(const fs::path& layout, const Json& descriptor) {
  return layout / "blobs/sha256" / digest_of(descriptor);
}

Variables variables_of(const Json& configuration) {
  Variables variables{{"PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"},
                      {"HOME", "/root"}};
  const Json settings = configuration.value("config", Json::object());
  if (!settings.is_object()) return variables;
  for (const std::string& assignment : settings.value("Env", Strings{})) {
    if (const auto parts = split_once(assignment, "="))
      variables[std::string(parts->first)] = parts->second;
  }
  return variables;
}

// The engine's programs are no input of a build, so a lock file neither has nor lacks them.
tools::PinSources without_lock(tools::PinSources pins) {
  pins.lock_file.clear();
  return pins;
}

}  // namespace

void make_unshared_folder(const fs::path& folder) {
  fs::create_directories(folder);
  fs::permissions(folder, fs::perms::set_gid, fs::perm_options::remove);
}

NamespaceEngine::NamespaceEngine(const tools::PinSources& pins)
    : provisioner_(without_lock(pins)), must_pull_(pins.refresh) {}

fs::path NamespaceEngine::conda_program(const std::string& package, const std::string& name) {
  return provisioner_.prefix({package, {package}}) / "bin" / name;
}

std::optional<std::string> NamespaceEngine::find_image(const std::string& name) {
  if (must_pull_ || !fs::exists(name_entry(name))) return std::nullopt;
  touch_entry(name_entry(name));
  std::string id = read_file(name_entry(name));
  if (!provisioner_.leases().hold_if_made(image_entry(id))) return std::nullopt;
  return id;
}

bool NamespaceEngine::pull(const std::string& name) {
  // The variants of a run all ask at once, and one download serves them.
  const FileLock alone = FileLock::acquire(entry_lock_path(name_entry(name)) += ".make");
  if (find_image(name)) return true;

  const TempDir scratch(cache_root() / "work");
  const fs::path layout = scratch.path() / "layout";
  if (!run_logged({{conda_program("crane", "crane"), "pull", "--format=oci",
                    "--platform=" + oci_platform(), "--", name, layout}})
           .ok())
    return false;
  const Json index = read_json(layout / "index.json");
  const Json manifest = read_json(blob_in(layout, index.at("manifests").at(std::size_t{0})));
  // Podman and Docker also know an image by the digest of its configuration.
  const std::string id = digest_of(manifest.at("config"));
  provisioner_.leases().ensure(image_entry(id), [&](const fs::path& entry) {
    within(name, [&] { unpack(layout, manifest, entry); });
  });
  write_file(name_entry(name), id);
  must_pull_ = false;
  return true;
}

void NamespaceEngine::unpack(const fs::path& layout, const Json& manifest, const fs::path& entry) {
  const fs::path bsdtar = conda_program("libarchive", "bsdtar");
  log_stage("unpacking the image");
  make_unshared_folder(entry);
  const fs::path root = entry / "root";
  const fs::path unpacked = entry / "layer";
  for (const char* folder : {"dev", "proc", "root", "sys", "tmp", "var/tmp"})
    fs::create_directories(root / folder);
  for (const Json& layer : manifest.at("layers")) {
    // In an empty folder, a layer cannot write through the links of earlier ones.
    fs::create_directories(unpacked);
    run_checked({{bsdtar, "-x", "--no-same-owner", "--no-same-permissions", "--exclude=^dev/*",
                  "-f", blob_in(layout, layer), "-C", unpacked},
                 Variables{{"LC_ALL", "C.UTF-8"}}},
                "unpacking the layer " + digest_of(layer));
    open_to_owner(unpacked);
    apply_layer(unpacked, root);
    remove_tree(unpacked);
  }
  copy_file_atomically(blob_in(layout, manifest.at("config")), entry / "config.json");
  // apt downloads as a user of its own, whom the namespace does not have.
  write_file(entry / "apt.conf", "APT::Sandbox::User \"root\";\n");
}

void NamespaceEngine::build(const ImageBuild& build) const {
  throw Error(fmt::format("{}: {} cannot build a Dockerfile", build.dockerfile, kind()),
              "name its FROM in environment.image and its RUN lines in environment.before-all, or "
              "set environment.engine to podman or docker");
}

Exit NamespaceEngine::run(const Container& container) {
  if (!has({"", "host", "none"}, container.network)) {
    throw Error(fmt::format("environment.network: {} has no network {}", kind(), container.network),
                "it has \"host\" and \"none\"");
  }
  const fs::path entry = image_entry(container.image);
  provisioner_.leases().hold(entry);
  UnpackedImage image{entry / "root", variables_of(read_json(entry / "config.json"))};
  image.variables.emplace("APT_CONFIG", entry / "apt.conf");
  for (const auto& [name, value] : container.variables) image.variables.erase(name);

  const TempDir scratch(cache_root() / "work");
  const Command command = command_for(container, image, scratch.path());
  return container.interactive ? run_interactively(command) : run_logged(command);
}

}  // namespace felloe::environment
