#include "common/platform/terminal.hpp"

#include <atomic>

#include "common/platform/windows/win32.hpp"

namespace clleak {
namespace {

std::atomic<bool> asked_to_quit = false;

}  // namespace

bool is_terminal(int fd) {
  DWORD mode = 0;
  return ::GetConsoleMode(handle_of(fd), &mode) != FALSE;
}

// Wine's console accepts the mode, and then prints the sequences as text.
bool shows_color(int fd) {
  DWORD mode = 0;
  return function_in<void>(::GetModuleHandleW(L"ntdll.dll"), "wine_get_version") == nullptr &&
         ::GetConsoleMode(handle_of(fd), &mode) != FALSE &&
         ::SetConsoleMode(handle_of(fd), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) != FALSE;
}

bool has_hung_up(int fd) { return !is_terminal(fd); }

// A console takes Unicode, whatever its code page.
bool use_locale_and_check_utf8() { return is_terminal(standard_output); }

void catch_quit_signals() {
  const auto note = [](DWORD /*event*/) -> BOOL {
    asked_to_quit = true;
    return TRUE;
  };
  ::SetConsoleCtrlHandler(note, TRUE);
}

bool was_asked_to_quit() { return asked_to_quit; }

}  // namespace clleak
