#include "common/platform/interruption.hpp"

#include <poll.h>
#include <unistd.h>

#include <utility>

#include "common/platform/files.hpp"
#include "common/platform/linux/signal_masks.hpp"
#include "common/platform/signals.hpp"

namespace clleak {
namespace {

volatile std::sig_atomic_t requested_stop = 0;
const std::string* last_words = nullptr;

void handle_and_unblock(int signal, void (*handler)(int)) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  ::sigaction(signal, &action, nullptr);
  sigset_t one;
  ::sigemptyset(&one);
  ::sigaddset(&one, signal);
  ::sigprocmask(SIG_UNBLOCK, &one, nullptr);
}

void note_stop_request(int signal) {
  if (requested_stop == 0) ::alarm(1);
  if (requested_stop != SIGINT) requested_stop = signal;
}

void stop_now(int /*signal*/) {
  if (requested_stop == 0) return;
  // A stderr that nobody reads may be the very thing that holds up the report.
  pollfd writable{standard_error, POLLOUT, 0};
  if (::poll(&writable, 1, 0) == 1) write_all(standard_error, *last_words);
  if (requested_stop == SIGINT) die_of_interrupt();
  ::_exit(status_after_signal(requested_stop));
}

}  // namespace

void allow_interruption_unless(const sigset_t& blocked, std::string message) {
  last_words = new std::string(std::move(message));  // a signal may come after the destructors
  handle_and_unblock(SIGALRM, stop_now);
  const auto allow = [&](int signal, void (*handler)(int)) {
    struct sigaction inherited {};
    ::sigaction(signal, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN && ::sigismember(&blocked, signal) == 0)
      handle_and_unblock(signal, handler);
  };
  for (const int signal : requests_to_stop) allow(signal, note_stop_request);
  allow(SIGTSTP, SIG_DFL);
}

bool is_being_interrupted() { return requested_stop == SIGINT; }

void die_of_interrupt() {
  handle_and_unblock(SIGINT, SIG_DFL);
  static_cast<void>(::raise(SIGINT));
  ::_exit(status_after_signal(SIGINT));  // the first process of a container is immune
}

}  // namespace clleak
