// The order is: the program's exit handlers and destructors; ExitProcess kills the other threads;
// and each DLL is detached, the last loaded first. ExitProcess, _exit and Ctrl-C skip the first
// step. A crash and TerminateProcess skip all three.
#include "common/platform/process_exit.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <set>

#include "common/platform/modules.hpp"
#include "common/platform/short_lock.hpp"
#include "common/platform/signals.hpp"
#include "common/platform/windows/ending.hpp"
#include "common/platform/windows/image.hpp"
#include "common/text/module_names.hpp"

extern "C" BOOLEAN WINAPI RtlDllShutdownInProgress();

namespace clleak {
namespace {

using ExitHandler = void (*)(int, void*);

std::atomic<bool> has_called_exit = false;
std::atomic<DWORD> thread_of_ctrl_c = 0;

// Windows starts a thread for each Ctrl-C. If no handler claims it, that thread calls ExitProcess.
BOOL WINAPI note_ctrl_c(DWORD /*event*/) {
  thread_of_ctrl_c = ::GetCurrentThreadId();
  return FALSE;
}

// The C runtimes that the executable shares with others. It has none if it has its own linked in.
std::set<HMODULE> shared_runtimes() {
  std::set<HMODULE> runtimes;
  for (const Image::Import& import : Image::loaded_at(::GetModuleHandleW(nullptr)).imports()) {
    // It goes by the address, since the DLL that the import names may only forward to the runtime.
    void* runtime = nullptr;
    if (import.name == "exit") ::RtlPcToFileHeader(*import.address, &runtime);
    runtimes.insert(static_cast<HMODULE>(runtime));
  }
  runtimes.erase(nullptr);
  return runtimes;
}

// A DLL's own atexit() would run its handler at the detach, whatever has caused that.
class ExitHandlers {
 public:
  ExitHandlers() { ::SetConsoleCtrlHandler(note_ctrl_c, TRUE); }

  static ExitHandlers& all() {
    static ExitHandlers& handlers = *new ExitHandlers;
    return handlers;
  }

  void add(ExitHandler handler) {
    {
      const std::lock_guard lock(mutex_);
      waiting_.push_back(handler);
    }
    for (HMODULE runtime : runtimes) {
      using Register = void(int (*)());
      auto* add_to_list = function_in<Register>(runtime, "_crt_atexit");
      if (add_to_list == nullptr) add_to_list = function_in<Register>(runtime, "_onexit");
      if (add_to_list != nullptr) add_to_list(run_last);
    }
  }

  const std::set<HMODULE> runtimes = shared_runtimes();

 private:
  ExitHandler take_last() {
    const std::lock_guard lock(mutex_);
    const ExitHandler last = waiting_.empty() ? nullptr : waiting_.back();
    if (last != nullptr) waiting_.pop_back();
    return last;
  }

  static int run_last() noexcept try {
    // An old runtime runs the handlers that are left as it is detached.
    if (this_system::has_killed_threads()) return 0;
    has_called_exit = true;
    if (const ExitHandler handler = all().take_last())
      handler(thread_of_ctrl_c != 0 ? status_after_signal(signals::interrupt) : 0, nullptr);
    return 0;
  } catch (const Deadlock&) {
    return 0;
  }

  Mutex mutex_;
  std::vector<ExitHandler> waiting_;
};

// Empty for a function that needs no frame, since that has no entry in the unwind tables.
AddressRange function_around(std::uintptr_t address) {
  DWORD64 base = 0;
  const RUNTIME_FUNCTION* entry = ::RtlLookupFunctionEntry(address, &base, nullptr);
  return entry != nullptr ? AddressRange{base + entry->BeginAddress, base + entry->EndAddress}
                          : AddressRange{};
}

// Microsoft's exit() only sets two arguments and jumps to another function.
AddressRange code_behind(std::uintptr_t function) {
  if (const AddressRange own = function_around(function); !own.empty()) return own;
  constexpr unsigned char jump = 0xe9;
  for (std::uintptr_t at = function; at < function + 16; ++at) {
    std::int32_t distance = 0;
    std::memcpy(&distance, std::bit_cast<const void*>(at + 1), sizeof distance);
    const std::uintptr_t target = at + 1 + sizeof distance + distance;
    if (*std::bit_cast<const unsigned char*>(at) == jump && function_around(target).start == target)
      return function_around(target);
  }
  return {};
}

std::vector<AddressRange> code_of_runtimes(std::initializer_list<const char*> functions) {
  std::vector<AddressRange> code;
  for (const LoadedModule& module : loaded_modules()) {
    if (!runs_programs(file_name_in(module.name))) continue;
    for (const char* name : functions) {
      if (const void* function = function_in<void>(std::bit_cast<HMODULE>(module.bias), name))
        code.push_back(code_behind(reinterpret_cast<std::uintptr_t>(function)));
    }
  }
  return code;
}

// Every runtime but the universal one ends an abort with _exit(3).
bool is_in_abort() {
  const std::vector<AddressRange> code = code_of_runtimes({"abort", "raise"});
  std::array<void*, 32> addresses{};
  return std::ranges::any_of(
      std::span(addresses).first(unwind_uncached(addresses)), [&](const void* address) {
        return std::ranges::any_of(code, [&](const AddressRange& function) {
          return function.contains(reinterpret_cast<std::uintptr_t>(address) - 1);
        });
      });
}

}  // namespace

bool this_system::has_killed_threads() { return ::RtlDllShutdownInProgress() != FALSE; }

bool this_system::is_about_to_kill_threads() { return has_called_exit || has_killed_threads(); }

void call_around_fork(void (* /*before*/)(), void (* /*in_parent*/)(), void (* /*in_child*/)()) {}

void call_at_end_of_thread(void (*handler)(void*)) {
  static DWORD slot = ::FlsAlloc(handler);
  ::FlsSetValue(slot, &slot);
}

void call_at_exit(void (*handler)(int, void*)) { ExitHandlers::all().add(handler); }

std::vector<AddressRange> code_of_exit() {
  return code_of_runtimes({"exit", "RtlExitUserProcess"});
}

WayOut how_process_is_ending() {
  if (is_in_abort()) return WayOut::abort;
  if (has_called_exit) return WayOut::exit;
  if (thread_of_ctrl_c == ::GetCurrentThreadId()) return WayOut::ctrl_c;
  // A runtime inside the executable tells nobody that main has returned, but that is by far the
  // likeliest way to its ExitProcess.
  return ExitHandlers::all().runtimes.empty() ? WayOut::exit : WayOut::exit_process;
}

}  // namespace clleak
