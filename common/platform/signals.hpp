// How a process can be ended from outside, or by a fault. A report may be read on another system,
// so every system uses Linux's numbers for these, and knows Windows' exceptions.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

namespace clleak {

namespace signals {
inline constexpr int hang_up = 1;
inline constexpr int interrupt = 2;
inline constexpr int quit = 3;
inline constexpr int illegal_instruction = 4;
inline constexpr int trap = 5;
inline constexpr int abort = 6;
inline constexpr int bus_error = 7;
inline constexpr int arithmetic = 8;
inline constexpr int kill = 9;
inline constexpr int segmentation = 11;
inline constexpr int terminate = 15;
}  // namespace signals

inline constexpr std::array requests_to_stop = {signals::interrupt, signals::terminate,
                                                signals::hang_up, signals::quit};
// These stand for a fault or an abort, and not for someone's wish to end the process.
inline constexpr std::array crash_signals = {
    signals::segmentation, signals::bus_error, signals::illegal_instruction,
    signals::arithmetic,   signals::abort,     signals::trap};

bool is_crash_signal(int signal);
// "SIGKILL", or "signal 40" for one that has no name.
std::string signal_name(int signal);
constexpr int status_after_signal(int signal) { return 128 + signal; }

// On Windows, a process that dies of an exception has its code as the exit status.
struct Exception {
  std::uint32_t code;
  int signal;  // that Linux would have sent
  const char* name;
};
inline constexpr std::uint32_t ctrl_c_code = 0xC000013A;
// Nothing for any other status.
std::optional<Exception> exception_with_code(std::uint32_t code);

}  // namespace clleak
