#include "environment/image.hpp"

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/hash.hpp"
#include "base/log.hpp"
#include "environment/variables.hpp"
#include "linkage/elf/policy.hpp"
#include "recipe/placeholders.hpp"
#include "store/cache.hpp"
#include "store/signature.hpp"
#include "toolchain/conda_packages.hpp"
#include "tools/network.hpp"
#include "tools/venv.hpp"

namespace felloe::environment {
namespace {

constexpr std::string_view alias_owner = "pypa/";

// The images' makers publish the current release of each in cibuildwheel, so a lock file that pins
// that package pins the image.
std::string published_image(const Target& target, const std::string& name,
                            tools::Provisioner& provisioner) {
  const Interpreter python{.version = {3, 13}};
  const TempDir scratch(cache_root() / "work");
  tools::Venv venv(provisioner, toolchain::conda_program(provisioner, "uv"),
                   toolchain::linux_python(provisioner, python, target, host_arch()),
                   scratch.path() / "venv", {});
  venv.consult_pip({}, scratch.path());
  const Strings wanted{"cibuildwheel"};
  const Strings pins =
      provisioner.pins().get_python({"cp313 images", wanted}, [&] { return venv.solve(wanted); });
  venv.install({.lines = wanted, .pins = pins, .trust = tools::CacheTrust::first});
  const fs::path table =
      venv.folder() /
      "lib/python3.13/site-packages/cibuildwheel/resources/pinned_docker_images.cfg";
  for (const std::string& word : split_words(read_file(table))) {
    if (contains(word, "/" + name + ":") || contains(word, "/" + name + "@")) return word;
  }
  throw Error(fmt::format("no image {} is published", name), "name one in environment.image");
}

std::string resolve_alias(const Target& target, const Engine& engine, const std::string& name,
                          tools::Provisioner& provisioner) {
  if (const auto mirror = variable("FELLOE_IMAGE_MIRROR")) return *mirror + "/" + name;
  for (const std::string& local : engine.local_images()) {
    if (("/" + local).ends_with("/" + name + ":latest")) return local;
  }
  return published_image(target, name, provisioner);
}

// The files of the context that the Dockerfile names, so that other edits there rebuild nothing.
void hash_copied_files(Sha256& hash, const std::string& dockerfile, const fs::path& context) {
  for (std::string line :
       split_lines(replace_all(replace_all(dockerfile, "\r", ""), "\\\n", " "))) {
    for (const char* mark : {"[", "]", "\"", ","}) line = replace_all(line, mark, " ");
    const Strings words = split_words(line);
    if (words.empty() || contains(line, "from=")) continue;
    const bool binds = to_upper(words[0]) == "RUN" && contains(line, "type=bind");
    if (binds) hash.field(store::content_digest(context));
    if (!has({"COPY", "ADD"}, to_upper(words[0]))) continue;
    for (std::size_t i = 1; i + 1 < words.size(); ++i) {
      const std::size_t open = words[i].find_first_of("*?$");
      const fs::path source = open == std::string::npos
                                  ? fs::path(words[i])
                                  : fs::path(words[i].substr(0, open)).parent_path();
      if (!words[i].starts_with("--"))
        hash.field(store::content_digest(context / source.relative_path()));
    }
  }
}

std::string build_image(const recipe::Environment& settings, Engine& engine,
                        const fs::path& recipe_folder) {
  const auto expand = [&](const std::string& text) {
    return recipe::fill_outside(text, recipe_folder);
  };
  const fs::path file = recipe_folder / expand(settings.dockerfile);
  const fs::path context =
      settings.context.empty() ? file.parent_path() : recipe_folder / expand(settings.context);
  ImageBuild build{.dockerfile = file, .context = context, .variables = current_variables()};
  Sha256 hash;
  hash.field(read_file(file));
  hash_copied_files(hash, read_file(file), context);
  for (const auto& [name, value] : settings.build_args) {
    hash.field(name).field(expand(value));
    const std::string text = expand(value);
    add_secrets_among({{name, text}}, settings.secrets);
    // Given only a name, the engine takes the value from its own variables.
    const bool may_be_secret =
        contains(value, "{env:") || selects(settings.secrets, name) || mask_secrets(text) != text;
    extend(build.options, {"--build-arg", may_be_secret ? name : name + "=" + text});
    if (may_be_secret) build.variables[name] = text;
  }
  const std::string key = store::short_key(hash.finish().hex());
  build.tag = "localhost/felloe:" + key;
  const FileLock alone = FileLock::acquire(entry_lock_path(cache_entry("images", key)));
  if (engine.find_image(build.tag)) return build.tag;
  log_stage(fmt::format("building the image of {}", file));
  for (const auto& [name, value] : tools::network_variables()) {
    if (to_lower(name).ends_with("_proxy") && !name.starts_with("PIP_"))
      extend(build.options, {"--build-arg", name});
  }
  if (!settings.network.empty() && settings.network != "none")
    build.options.push_back("--network=" + settings.network);
  engine.build(build);
  return build.tag;
}

}  // namespace

std::string image_name(const Settings& settings) {
  const std::string& image = settings.environment.image;
  // An alias is a platform tag, with or without its architecture.
  Strings tags{image, image + "_" + name_of(settings.target.arch)};
  if (image.empty()) tags = {settings.target.tag()};
  for (const std::string& tag : tags) {
    if (linkage::find_policy(tag))
      return std::string(alias_owner) + replace_all(tag, "manylinux_2_17", "manylinux2014");
  }
  if (image.empty())
    throw Error(fmt::format("{} has no image of its own", settings.target.tag()),
                "set environment.image or environment.dockerfile");
  return image;
}

std::string prepare_image(Engine& engine, const Settings& settings, const fs::path& recipe_folder,
                          tools::Provisioner& provisioner) {
  std::string name = settings.environment.dockerfile.empty()
                         ? image_name(settings)
                         : build_image(settings.environment, engine, recipe_folder);
  if (name.starts_with(alias_owner) && name != settings.environment.image)
    name = resolve_alias(settings.target, engine, name, provisioner);
  if (const auto id = engine.find_image(name)) return *id;
  if (provisioner.offline())
    throw Error(fmt::format("the image {} is not on this machine", name),
                "build once without --offline");
  log_stage("pulling " + name);
  const auto pull = [&] { return engine.pull(name); };
  if (!name.starts_with("localhost/") && tools::with_retries("pulling the image", pull)) {
    if (const auto id = engine.find_image(name)) return *id;
  }
  throw Error(fmt::format("{} does not have the image {}, and cannot pull it", engine.kind(), name),
              "check its name and your login; a local image needs its own environment.engine");
}

}  // namespace felloe::environment
