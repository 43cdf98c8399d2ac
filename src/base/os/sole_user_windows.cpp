#include "base/sole_user.hpp"

namespace felloe {

// Windows has no user namespaces.
void ignore_owner_changes_if_sole_user() {}

}  // namespace felloe
