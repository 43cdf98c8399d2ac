// The files of an OCI image, as a folder.
//
// The layers are applied here because `crane export` gets them wrong: it keeps the old content of a
// replaced folder, and breaks a hard link whose other name a later layer removes.
#pragma once

#include <vector>

#include "environment/engine.hpp"

namespace felloe::environment {

// Moves the unpacked layer in `layer` onto `root`, and removes what its whiteouts name. No link is
// followed, so nothing outside the two folders is touched.
void apply_layer(const fs::path& layer, const fs::path& root);

// Lets the owner read every file and change every folder, and clears the set-id bits. Outside a
// container the owner lacks root's rights, and must still be able to check and remove the files.
void open_to_owner(const fs::path& folder);

// Where `path` leads in a container, with no link left in it. `folders` make up the image, topmost
// first, and `mounts` lie over them, topmost last.
fs::path resolve_inside(const fs::path& path, const std::vector<fs::path>& folders,
                        const std::vector<Mount>& mounts);

}  // namespace felloe::environment
