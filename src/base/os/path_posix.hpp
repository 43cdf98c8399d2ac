// On POSIX systems the standard path is already narrow text with forward slashes.
#pragma once

#include <filesystem>

namespace felloe {
namespace fs = std::filesystem;
}
