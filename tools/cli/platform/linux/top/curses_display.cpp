#define NCURSES_NOMACROS
#define NCURSES_WIDECHAR 1
#include <curses.h>

#include <algorithm>
#include <cwchar>

#include "tools/cli/top/display.hpp"

namespace clleak {
namespace {

using Style = Line::Style;

// As much of it as fits, and spaces for the rest. What this locale cannot show becomes '?'.
std::wstring fitted(std::string_view text, int width) {
  std::wstring line;
  while (!text.empty()) {
    std::mbstate_t state{};
    wchar_t letter = 0;
    std::size_t length = std::mbrtowc(&letter, text.data(), text.size(), &state);
    if (length == 0 || length > text.size() || wcwidth(letter) < 0) {
      letter = L'?';
      length = 1;
    }
    if (wcwidth(letter) > width) break;
    width -= wcwidth(letter);
    line += letter;
    text.remove_prefix(length);
  }
  return line.append(static_cast<std::size_t>(std::max(width, 0)), L' ');
}

class CursesDisplay : public Display {
 public:
  explicit CursesDisplay(SCREEN* screen) : screen_(screen) {}
  ~CursesDisplay() override {
    endwin();
    delscreen(screen_);
  }

  static void set_up(bool color) {
    cbreak();
    noecho();
    keypad(stdscr, true);
    curs_set(0);
    if (!color || start_color() == ERR) return;
    use_default_colors();
    init_pair(static_cast<short>(Style::error), COLOR_RED, -1);
    init_pair(static_cast<short>(Style::warning), COLOR_YELLOW, -1);
    init_pair(static_cast<short>(Style::heading), COLOR_CYAN, -1);
  }

  int begin() override {
    werase(stdscr);
    return LINES;
  }

  void put(int row, std::string_view text, Style style, bool reversed) override {
    wattr_set(stdscr, (is_bold(style) ? A_BOLD : A_NORMAL) | (reversed ? A_REVERSE : A_NORMAL),
              static_cast<short>(style), nullptr);
    mvwaddwstr(stdscr, row, 0, fitted(text, COLS).c_str());
  }

  void show() override { wrefresh(stdscr); }

  int wait_for_key(int milliseconds) override {
    wtimeout(stdscr, milliseconds);
    switch (const int key = wgetch(stdscr)) {
      case KEY_UP: return keys::up;
      case KEY_DOWN: return keys::down;
      case KEY_PPAGE: return keys::page_up;
      case KEY_NPAGE: return keys::page_down;
      case KEY_HOME: return keys::home;
      case KEY_END: return keys::end;
      default: return key == ERR || key >= KEY_MIN ? keys::none : key;
    }
  }

 private:
  SCREEN* screen_;
};

}  // namespace

std::unique_ptr<Display> open_display(bool color) {
  SCREEN* screen = newterm(nullptr, stdout, stdin);
  if (screen == nullptr) return nullptr;
  auto display = std::make_unique<CursesDisplay>(screen);
  if (tigetstr("cup") == nullptr) return nullptr;  // it cannot move the cursor
  CursesDisplay::set_up(color);
  return display;
}

}  // namespace clleak
