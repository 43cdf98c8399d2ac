#pragma once

#include "linkage/format.hpp"

namespace felloe::linkage {

const Format& elf_format();

}  // namespace felloe::linkage
