// What is known of Linux libraries by their names. The facts are in data/libraries.toml.
#pragma once

#include "linkage/traits.hpp"

namespace felloe::linkage {

// As Format::trait().
std::optional<std::string> so_trait(std::string_view name, Trait trait);

// "libgomp-a34b3233.so.1.0.0" gives "libgomp.so.1.0.0".
std::string without_so_hash(std::string_view name);

// "libfoo.so", "libfoo.so.1.2" or "_core.abi3.so", but not "libfoo.so.debug".
bool is_so_name(std::string_view name);

}  // namespace felloe::linkage
