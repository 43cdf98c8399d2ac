// Docker and Podman, which keep their own images and have nearly the same command line.
#pragma once

#include "environment/engine.hpp"

namespace felloe::environment {

class Docker : public Engine {
 public:
  static bool works();

  recipe::ContainerEngine kind() const override { return recipe::ContainerEngine::docker; }
  std::optional<std::string> find_image(const std::string& name) final;
  Strings local_images() const final;
  bool pull(const std::string& name) final;
  void build(const ImageBuild& build) const final;
  // A committed container keeps its variables, secrets included, in the new image.
  bool takes_layers() const final { return false; }
  Exit run(const Container& container) final;
  std::string start_hint() const final { return ""; }

 private:
  // Throws where the program is not on PATH.
  std::string client() const;

  // The user to run as, so that files written inside belong to the user outside.
  virtual std::string inner_user() const;
  virtual Strings groups_to_add() const;
  virtual std::string nvidia_option() const { return "--gpus=all"; }
  virtual Strings removal_options() const { return {"--force"}; }
};

class Podman final : public Docker {
 public:
  static bool works();

  recipe::ContainerEngine kind() const override { return recipe::ContainerEngine::podman; }

 private:
  std::string inner_user() const override { return "0:0"; }
  Strings groups_to_add() const override { return {"keep-groups"}; }
  std::string nvidia_option() const override { return "--device=nvidia.com/gpu=all"; }
  Strings removal_options() const override { return {"--time=0", "--force"}; }
};

}  // namespace felloe::environment
