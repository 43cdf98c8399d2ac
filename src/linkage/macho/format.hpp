#pragma once

#include "linkage/format.hpp"

namespace felloe::linkage {

const Format& macho_format();

}  // namespace felloe::linkage
