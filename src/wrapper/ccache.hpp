// The settings under which ccache gives only what the compiler would.
#pragma once

#include "base/system.hpp"
#include "wrapper/call.hpp"

namespace felloe::wrapper {

// Overrides those of the user's ccache settings that could give a wrong object. Variables also
// take precedence over ccache's configuration files. Direct mode is off, for the reasons in
// preprocessor_cache.hpp.
void make_ccache_exact(Variables& variables);

// A project may put ccache in front of a wrapper, which would then not see a compile that ccache
// answers. This turns that ccache off. The wrapper's own still runs, unless the user turned it off.
void leave_ccache_to_wrappers(Variables& variables);
// Undoes that.
void allow_any_ccache(Variables& variables);

// The wrappers' own caches heed ccache's variables, which `--rebuild` sets too.
bool is_ccache_disabled_by_user();
bool may_read_caches();

// The variables with which ccache runs one call. They add the compiler's own programs to the key,
// and the source as it is written, whose columns are in the debug information.
Variables ccache_variables(const Settings& settings, const Call& call, const fs::path& work_folder,
                           Variables variables);

}  // namespace felloe::wrapper
