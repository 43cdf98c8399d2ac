// File names that mark an extension module, whatever its content.
#pragma once

#include <string_view>

namespace felloe::wheel {

// `path` has forward slashes. A module that is named only NAME.so cannot be told from a library.
bool has_extension_module_name(std::string_view path);

}  // namespace felloe::wheel
