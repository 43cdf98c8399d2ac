// What Linux systems call things, by architecture and C library.
#pragma once

#include "model/target.hpp"

namespace felloe::linkage {

// A target that names no oldest C library, so that its tag() is `linux_*`. See choose.cpp.
Target linux_target(Arch arch, Libc libc = Libc::glibc);

// The linux_target() that a tag is for, even one that is malformed between its family and its
// architecture. `linux_*` gives glibc. Nothing for a tag of another system.
std::optional<Target> linux_target_of_tag(std::string_view tag);

// The path that a portable program names as its interpreter.
std::string loader_path(const Target& target);
std::string loader_name(const Target& target);
// The loader, or a name that the loader itself answers to, as musl's does for libm.so.
bool is_loader(const Target& target, std::string_view library);
std::string libc_soname(const Target& target);

// "x86_64-linux-gnu", as Debian names its folders and CPython its modules.
std::string multiarch(const Target& target);

}  // namespace felloe::linkage
