// Requests to stop that reach the launcher when it has no program left to pass them on to.
#pragma once

#include <array>
#include <csignal>
#include <string>

namespace clleak {

inline constexpr std::array requests_to_stop = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

// From now on, those signals end this process with that message on stderr.
// They wait a second first, so that a repeated Ctrl-C does not cost a quick report. `blocked` is
// the mask that the process started with: what was blocked or ignored then stays so.
void allow_interruption(const sigset_t& blocked, std::string message);

// Whether a SIGINT is waiting out that second.
bool is_being_interrupted();

// A shell stops its loop or script at Ctrl-C only if the command died of the signal.
[[noreturn]] void die_of_interrupt();

constexpr int status_after_signal(int signal) { return 128 + signal; }

}  // namespace clleak
