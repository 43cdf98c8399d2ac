// The engine of many clusters. A site's own Apptainer is used, as it has the site's settings and
// rights; without one, conda-forge's.
#pragma once

#include "environment/namespace_engine.hpp"

namespace felloe::environment {

class Apptainer final : public NamespaceEngine {
 public:
  using NamespaceEngine::NamespaceEngine;

  recipe::ContainerEngine kind() const override { return recipe::ContainerEngine::apptainer; }
  std::string start_hint() const override;

 private:
  Command command_for(const Container& container, const UnpackedImage& image,
                      const fs::path& scratch) override;
};

}  // namespace felloe::environment
