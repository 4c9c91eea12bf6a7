#include "common/platform/terminal.hpp"

#include <langinfo.h>
#include <poll.h>
#include <unistd.h>

#include <clocale>
#include <csignal>
#include <string_view>

#include "common/platform/signals.hpp"

namespace clleak {
namespace {

volatile std::sig_atomic_t asked_to_quit = 0;

}  // namespace

bool is_terminal(int fd) { return ::isatty(fd) == 1; }

bool shows_color(int fd) { return is_terminal(fd); }

bool has_hung_up(int fd) {
  pollfd terminal{fd, 0, 0};
  return ::poll(&terminal, 1, 0) > 0;
}

bool use_locale_and_check_utf8() {
  return std::setlocale(LC_CTYPE, "") != nullptr &&
         std::string_view(::nl_langinfo(CODESET)) == "UTF-8";
}

void catch_quit_signals() {
  struct sigaction quit {};
  quit.sa_handler = [](int) { asked_to_quit = 1; };
  for (const int signal : requests_to_stop) ::sigaction(signal, &quit, nullptr);
}

bool was_asked_to_quit() { return asked_to_quit != 0; }

}  // namespace clleak
