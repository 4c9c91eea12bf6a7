// All of the host's PoCL, for a program under Wine. Wine's own OpenCL.dll offers only OpenCL 1.2,
// with no callbacks and no extensions. But its handles are PoCL's, and so lead to PoCL's table.
#pragma once

#include <CL/cl_icd.h>

namespace mock {

// Fills the table, and returns the platform, or null if there is none.
cl_platform_id open_pocl(cl_icd_dispatch& table);

}  // namespace mock
