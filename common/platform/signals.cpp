#include "common/platform/signals.hpp"

#include <algorithm>

namespace clleak {

bool is_crash_signal(int signal) { return std::ranges::count(crash_signals, signal) != 0; }

std::string signal_name(int signal) {
  // sigabbrev_np would need glibc 2.32. These are the numbers of x86-64 and of Arm, from 1 up.
  constexpr std::array names = {"HUP",  "INT",    "QUIT", "ILL",   "TRAP", "ABRT", "BUS",  "FPE",
                                "KILL", "USR1",   "SEGV", "USR2",  "PIPE", "ALRM", "TERM", "STKFLT",
                                "CHLD", "CONT",   "STOP", "TSTP",  "TTIN", "TTOU", "URG",  "XCPU",
                                "XFSZ", "VTALRM", "PROF", "WINCH", "POLL", "PWR",  "SYS"};
  if (signal < 1 || signal > std::ssize(names)) return "signal " + std::to_string(signal);
  return std::string("SIG") + names.at(static_cast<std::size_t>(signal) - 1);
}

std::optional<Exception> exception_with_code(std::uint32_t code) {
  using namespace signals;
  constexpr std::array known = {
      Exception{0x20474343, signals::abort, "an uncaught C++ exception"},  // GCC's
      Exception{0x40000015, signals::abort, "abort()"},
      Exception{0x80000001, segmentation, "a guard page violation"},
      Exception{0x80000002, bus_error, "a misaligned access"},
      Exception{0x80000003, trap, "a breakpoint"},
      Exception{0xC0000005, segmentation, "an access violation"},
      Exception{0xC0000006, bus_error, "an in-page error"},
      Exception{0xC000001D, illegal_instruction, "an illegal instruction"},
      Exception{0xC000008E, arithmetic, "a division by zero"},
      Exception{0xC0000090, arithmetic, "an invalid floating-point operation"},
      Exception{0xC0000091, arithmetic, "a floating-point overflow"},
      Exception{0xC0000094, arithmetic, "a division by zero"},
      Exception{0xC0000095, arithmetic, "an integer overflow"},
      Exception{0xC0000096, illegal_instruction, "a privileged instruction"},
      Exception{0xC00000FD, segmentation, "a stack overflow"},
      Exception{0xC0000135, signals::abort, "a missing DLL"},
      Exception{0xC0000139, signals::abort, "a function that is missing from a DLL"},
      Exception{ctrl_c_code, interrupt, "Ctrl-C"},
      Exception{0xC0000374, signals::abort, "heap corruption"},
      Exception{0xC0000409, signals::abort, "abort() or a failed security check"},
      Exception{0xC0000417, signals::abort, "an invalid parameter to the C runtime"},
      Exception{0xC0000602, signals::abort, "a fail-fast exception"},
      Exception{0xE0434352, signals::abort, "an uncaught .NET exception"},
      Exception{0xE06D7363, signals::abort, "an uncaught C++ exception"}};  // Microsoft's
  const auto* found = std::ranges::find(known, code, &Exception::code);
  return found != known.end() ? std::optional(*found) : std::nullopt;
}

}  // namespace clleak
