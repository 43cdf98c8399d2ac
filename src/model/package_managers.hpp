// The programs that install a system's packages, which cibuildwheel's hooks often call.
#pragma once

#include "model/target.hpp"

namespace felloe {

// Those that a system with this C library may have.
Strings package_managers(Libc libc);
bool is_package_manager(const std::string& program);

}  // namespace felloe
