// `fs::path`, and the functions of std::filesystem that take one.
//
// On POSIX systems `fs` is std::filesystem. On Windows it is a wrapper whose paths are UTF-8 with
// forward slashes, so that the rest of the program reads the same everywhere. The wrapper has only
// the members that the program uses: code that needs another must add it to os/path_windows.hpp.
#pragma once

#include <string>

#ifdef _WIN32
#include "base/os/path_windows.hpp"
#else
#include "base/os/path_posix.hpp"
#endif

namespace felloe {

// The path with the separators that this system's own programs expect.
std::string native_spelling(const fs::path& path);

// Whether `folder / name` might lie outside the folder.
bool leaves_folder(const std::string& name);

}  // namespace felloe
