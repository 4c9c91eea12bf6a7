// What the loader of DLLs calls.
#include "common/platform/windows/dll_entry.hpp"
#include "common/platform/windows/ending.hpp"
#include "common/platform/windows/module_events.hpp"
#include "layer/process/process.hpp"

namespace clleak::layer {
namespace {

void on_attach() { follow_modules(nullptr); }

void on_detach() {
  switch (how_process_is_ending()) {
    case WayOut::exit: return note_detach(ledger::Detach::after_exit);
    case WayOut::exit_process: return note_detach(ledger::Detach::after_exit_process);
    case WayOut::ctrl_c: return note_detach(ledger::Detach::after_ctrl_c);
    case WayOut::abort: return note_detach(ledger::Detach::after_abort);
  }
}

}  // namespace
}  // namespace clleak::layer

extern "C" BOOL WINAPI clleak_dll_entry(HINSTANCE module, DWORD reason, void* reserved) {
  using namespace clleak::layer;
  return clleak::enter_dll(module, reason, reserved, on_attach, on_detach);
}
