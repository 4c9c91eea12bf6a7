#pragma once

#include <exception>

#include "common/platform/threads.hpp"
#include "common/platform/windows/win32.hpp"

// The C runtime's entry point of a DLL. It runs the constructors, and at the detach the
// destructors.
extern "C" BOOL WINAPI DllMainCRTStartup(HINSTANCE module, DWORD reason, void* reserved);

namespace clleak {

// The body of the entry point of clleak's DLLs. The program's own DLLs may still call them after
// their detach, so they never run their destructors.
inline BOOL enter_dll(HINSTANCE module, DWORD reason, void* reserved, void (*on_attach)(),
                      void (*on_detach)()) {
  const KeepErrno keep_errno;
  if (reason != DLL_PROCESS_DETACH && ::DllMainCRTStartup(module, reason, reserved) == FALSE)
    return FALSE;
  try {
    if (reason == DLL_PROCESS_ATTACH) on_attach();
    if (reason == DLL_PROCESS_DETACH) on_detach();
  } catch (const std::exception&) {  // there is no memory, and the program must still run on
  }
  return TRUE;
}

}  // namespace clleak
