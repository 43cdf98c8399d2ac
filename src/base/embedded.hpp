// What the build puts into the program: its version, and the files under data/.
#pragma once

#include <span>
#include <string_view>

namespace felloe {

struct EmbeddedFile {
  std::string_view name;  // relative to data/
  std::string_view content;
};

std::string_view felloe_version();
std::span<const EmbeddedFile> embedded_files();
std::string_view embedded_file(std::string_view name);

}  // namespace felloe
