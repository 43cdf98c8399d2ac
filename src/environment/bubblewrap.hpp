// The engine that needs nothing installed: conda-forge's bubblewrap. A distribution's may be older
// than 0.11, which was the first to mount overlays.
#pragma once

#include "environment/namespace_engine.hpp"

namespace felloe::environment {

class Bubblewrap final : public NamespaceEngine {
 public:
  using NamespaceEngine::NamespaceEngine;

  recipe::ContainerEngine kind() const override { return recipe::ContainerEngine::bubblewrap; }
  std::string start_hint() const override;

 private:
  Command command_for(const Container& container, const UnpackedImage& image,
                      const fs::path& scratch) override;
};

}  // namespace felloe::environment
