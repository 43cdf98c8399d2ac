// Install names: the paths by which one Mach-O file asks for another.
#pragma once

#include "linkage/traits.hpp"

namespace felloe::linkage {

// A path may start with one of these. They mean the folder of the file that has the path, the
// folder of the program, and each entry of the search path in turn.
constexpr std::string_view loader_path = "@loader_path", executable_path = "@executable_path",
                           any_rpath = "@rpath";

// What follows that first part of the path; nothing where it starts otherwise.
std::optional<std::string> after_prefix(std::string_view path, std::string_view prefix);
// How a file in `folder` names `target`. Both are spelled from the same root.
std::string from_loader(const std::string& folder, const std::string& target);

// Since macOS 11 these are in dyld's cache, and not on disk, so they are never looked for.
bool is_system_dylib(std::string_view name);
bool is_dylib_name(std::string_view name);
std::optional<std::string> dylib_trait(std::string_view name, Trait trait);

}  // namespace felloe::linkage
