#pragma once

#include "common/platform/windows/win32.hpp"

namespace clleak {

// Whether the process has this one's user, and no sandbox that would keep it from that user's files
// or from a DLL without Microsoft's signature.
bool has_own_rights(HANDLE process);

// Whether this process runs in an administrator's shell, or as a service.
bool is_elevated();

}  // namespace clleak
