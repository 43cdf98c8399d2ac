// Recognises a member from one wheel of a project to the next.
#pragma once

#include <string>

namespace felloe::wheel {

// The name without what changes with the version or the Python: "demo-1.0.dist-info/WHEEL" gives
// ".dist-info/WHEEL", and "demo.libs/libz-1a2b3c4d.so.1" gives "demo.libs/libz".
std::string stable_name(const std::string& path);

}  // namespace felloe::wheel
