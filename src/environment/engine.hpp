// What holds images and runs containers. choose.cpp picks the implementation.
#pragma once

#include <memory>

#include "base/process.hpp"
#include "environment/settings.hpp"
#include "tools/pins.hpp"

namespace felloe::environment {

struct Mount {
  fs::path outside, inside;
  std::string options;  // as for `docker run --volume`: "ro,z"

  bool is_read_only() const { return has(split(options, ","), "ro"); }
};

// A folder with changes to an image. They lie in its subfolder `upper`, in the form of overlayfs.
struct Layer {
  fs::path folder;
  bool is_new = false;  // it takes this container's changes, which are otherwise thrown away

  fs::path changes() const { return folder / "upper"; }
};

struct Container {
  std::string image;  // its id
  std::optional<Layer> layer;
  fs::path program;
  Strings arguments;
  Variables variables;  // on top of the image's; they may be secret
  std::vector<Mount> mounts;
  Strings devices;                     // "FILE" or "FILE:INSIDE"
  std::optional<AcceleratorKind> gpu;  // set where this machine has such GPUs, and they are wanted
  std::string shm_size, network;
  bool interactive = false;
  Strings engine_arguments;
};

struct ImageBuild {
  fs::path dockerfile, context;
  std::string tag;
  Strings options;  // of `docker build`
  Variables variables;
};

class Engine {
 public:
  virtual ~Engine() = default;

  virtual recipe::ContainerEngine kind() const = 0;

  // The id of an image that is on this machine.
  virtual std::optional<std::string> find_image(const std::string& name) = 0;
  // The names of the images that the user has given to the engine, each with its tag.
  virtual Strings local_images() const = 0;
  // One attempt. The reason for a failure goes to the log.
  virtual bool pull(const std::string& name) = 0;
  virtual void build(const ImageBuild& build) const = 0;

  // Whether a container may have a Layer.
  virtual bool takes_layers() const = 0;
  // Nothing of the container is left, however this ends. Some clients lose the exit code, so the
  // caller judges by what the program wrote.
  virtual Exit run(const Container& container) = 0;
  // What to try when the engine does not start a container. It may be empty.
  virtual std::string start_hint() const = 0;
};

// Podman or Docker where one works, else bubblewrap. Of those two, Docker goes first only where it
// alone has `image`, as after a `docker build`.
recipe::ContainerEngine default_engine(const std::string& image = {});

// `pins` say whether the engine may use the network, and whether it must look for newer versions.
std::unique_ptr<Engine> choose_engine(recipe::ContainerEngine kind, const tools::PinSources& pins);

}  // namespace felloe::environment
