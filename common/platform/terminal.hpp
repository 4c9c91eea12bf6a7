// What a full-screen view needs to know about its terminal.
#pragma once

namespace clleak {

bool is_terminal(int fd);
// Whether it is a terminal that understands the escape sequences for colours.
bool shows_color(int fd);
bool has_hung_up(int fd);

// Takes on the user's character set, and returns whether it is UTF-8.
bool use_locale_and_check_utf8();

// From now on, a request to stop only makes was_asked_to_quit true.
void catch_quit_signals();
bool was_asked_to_quit();

}  // namespace clleak
