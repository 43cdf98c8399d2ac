// DLLs and programs that go into a Windows wheel under their own names.
#pragma once

#include "linkage/inclusion.hpp"
#include "linkage/pe/resolver.hpp"

namespace felloe::linkage {

// Makes each included binary known to `resolver`. `default_folder` ends in a slash.
std::unique_ptr<Inclusion> pe_inclusion(const wheel::Wheel& wheel, std::string default_folder,
                                        DllResolver& resolver);

}  // namespace felloe::linkage
