// What the engines without a daemon share. crane pulls an image, which is unpacked into the cache.
// A container is an overlay on that folder, in a user namespace whose root is the user.
#pragma once

#include "environment/engine.hpp"
#include "tools/provisioner.hpp"

namespace felloe::environment {

class NamespaceEngine : public Engine {
 public:
  explicit NamespaceEngine(const tools::PinSources& pins);

  std::optional<std::string> find_image(const std::string& name) final;
  Strings local_images() const final { return {}; }
  bool pull(const std::string& name) final;
  void build(const ImageBuild& build) const final;
  bool takes_layers() const final { return true; }
  Exit run(const Container& container) final;

 protected:
  struct UnpackedImage {
    fs::path root;
    Variables variables;  // those that the container does not set itself
  };

  // The program `name` of conda-forge's `package`.
  fs::path conda_program(const std::string& package, const std::string& name);

 private:
  // The command that starts the container. `scratch` lasts until that has ended.
  virtual Command command_for(const Container& container, const UnpackedImage& image,
                              const fs::path& scratch) = 0;

  void unpack(const fs::path& layout, const Json& manifest, const fs::path& entry);

  tools::Provisioner provisioner_;
  bool must_pull_;  // a name may have been moved to a newer image
};

// Makes a folder for files that a user namespace will change. They must have the user's own group,
// the only one that it maps, whichever group a shared cache would give them.
void make_unshared_folder(const fs::path& folder);

}  // namespace felloe::environment
