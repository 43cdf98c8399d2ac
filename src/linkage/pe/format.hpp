#pragma once

#include "linkage/format.hpp"

namespace felloe::linkage {

const Format& pe_format();

}  // namespace felloe::linkage
