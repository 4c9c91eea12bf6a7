// What a full-screen view needs to know about its terminal, apart from what curses tells.
#pragma once

namespace clleak {

bool is_terminal(int fd);
bool has_hung_up(int fd);

// Takes on the user's character set, and returns whether it is UTF-8.
bool use_locale_and_check_utf8();
// Negative for a character that this locale cannot show.
int columns_of(wchar_t letter);

// From now on, SIGINT, SIGTERM, SIGHUP and SIGQUIT only make was_asked_to_quit true.
void catch_quit_signals();
bool was_asked_to_quit();

}  // namespace clleak
