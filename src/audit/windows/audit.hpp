// The audit of a Windows wheel, in the terms of any other.
#pragma once

#include "audit/audit.hpp"

namespace felloe::audit::windows {

// The target's architecture is the platform tag, which has no policies.
Audit audit_wheel(const wheel::Wheel& wheel, const AuditOptions& options);

}  // namespace felloe::audit::windows
