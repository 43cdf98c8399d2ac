// Being root of a user namespace that has no other user.
#pragma once

namespace felloe {

// There no file can be given to another owner, and rpm, dpkg and tar stop at that. After this call
// such a request succeeds and does nothing, for this process and all that it starts. Where there
// are other users, the call changes nothing.
void ignore_owner_changes_if_sole_user();

}  // namespace felloe
