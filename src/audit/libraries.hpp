// What is known of libraries by their names. The facts are in data/libraries.txt.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace felloe::audit {

enum class Trait { driver, gpu, python, glibc, openmp, dispatcher, host_bound };

// The remark that goes with the trait, which may be empty; nothing if the library lacks the trait.
// A hash that a repair put into the name is looked past.
std::optional<std::string> library_trait(std::string_view name, Trait trait);

// "libgomp-a34b3233.so.1.0.0" gives "libgomp.so.1.0.0".
std::string without_hash(std::string_view name);

// Whether a repair gave the file its name.
bool is_bundled_name(std::string_view path);

// "libfoo.so", "libfoo.so.1.2" or "_core.abi3.so", but not "libfoo.so.debug".
bool is_library_name(std::string_view name);

// What follows the last slash.
std::string_view base_name(std::string_view path);

}  // namespace felloe::audit
