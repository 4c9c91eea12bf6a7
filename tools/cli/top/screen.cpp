#include "tools/cli/top/screen.hpp"

#define NCURSES_NOMACROS
#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include <cwchar>
#include <memory>

#include "common/platform/files.hpp"
#include "common/platform/terminal.hpp"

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
    if (length == 0 || length > text.size() || columns_of(letter) < 0) {
      letter = L'?';
      length = 1;
    }
    if (columns_of(letter) > width) break;
    width -= columns_of(letter);
    line += letter;
    text.remove_prefix(length);
  }
  return line.append(static_cast<std::size_t>(std::max(width, 0)), L' ');
}

class Screen {
 public:
  Screen(Watch& watch, const PageOptions& options, bool color, const std::string& if_empty)
      : watch_(watch), options_(options), if_empty_(if_empty) {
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

  void run() {
    using namespace std::chrono;
    for (steady_clock::time_point due; !was_asked_to_quit();) {
      if (steady_clock::now() >= due) {
        if (!paused_) processes_ = watch_.read();
        due = steady_clock::now() + 1s;
      }
      draw();
      wtimeout(stdscr, static_cast<int>(std::max<std::int64_t>(
                           ceil<milliseconds>(due - steady_clock::now()).count(), 0)));
      const int key = wgetch(stdscr);

      if (key == 'q' || key == 'Q' || has_hung_up(standard_input)) return;
      handle(key);
    }
  }

 private:
  void handle(int key) {
    const std::ptrdiff_t everything = std::ssize(lines_);
    switch (key) {
      case KEY_UP:
      case 'k': return move_by(-1);
      case KEY_DOWN:
      case 'j': return move_by(1);
      case KEY_PPAGE: return move_by(-LINES / 2);
      case KEY_NPAGE: return move_by(LINES / 2);
      case KEY_HOME: return move_by(-everything);
      case KEY_END: return move_by(everything);
      case 's':
        options_.sort_by = static_cast<SortBy>((static_cast<int>(options_.sort_by) + 1) % 3);
        return;
      case 'p':
      case ' ': paused_ = !paused_; return;
      default: return;
    }
  }

  void move_by(std::ptrdiff_t rows) {
    std::vector<std::string> keys;
    for (const Line& line : lines_) {
      if (!line.key.empty()) keys.push_back(line.key);
    }
    if (keys.empty()) return;
    selected_ = keys[std::clamp<std::ptrdiff_t>(
        std::ranges::find(keys, selected_) - keys.begin() + rows, 0, std::ssize(keys) - 1)];
    if (selected_ == keys.front()) first_line_ = 0;
  }

  static void put(int row, std::string_view text, Style style, bool reversed = false) {
    const bool bold = style == Style::process || style == Style::error || style == Style::heading;
    wattr_set(stdscr, (bold ? A_BOLD : A_NORMAL) | (reversed ? A_REVERSE : A_NORMAL),
              static_cast<short>(style), nullptr);
    mvwaddwstr(stdscr, row, 0, fitted(text, COLS).c_str());
  }

  // The selection follows its row when the order changes. If the row has gone, it is the first.
  std::vector<Line>::const_iterator selection() {
    auto line = std::ranges::find(lines_, selected_, &Line::key);
    if (selected_.empty() || line == lines_.end())
      line = std::ranges::find_if(lines_, [](const Line& other) { return !other.key.empty(); });
    selected_ = line != lines_.end() ? line->key : "";
    return line;
  }

  void draw() {
    constexpr std::size_t many_rows = 100;
    PageOptions options = options_;
    if (processes_.size() == 1) options.most_rows = many_rows;
    lines_ = lay_out(processes_, options);
    const auto selected = selection();
    const std::vector<std::string> details =
        selected != lines_.end() ? details_of(*selected) : std::vector<std::string>();
    const int pane = details.empty() ? 0 : std::min(LINES / 3, 14);
    const int room = std::max(LINES - pane - 1, 1);
    const int selected_line =
        selected != lines_.end() ? static_cast<int>(selected - lines_.begin()) : 0;
    first_line_ = std::min(first_line_, std::max(static_cast<int>(lines_.size()) - room, 0));
    first_line_ = std::clamp(first_line_, selected_line - room + 1, selected_line);

    werase(stdscr);
    put(0,
        fmt::format("clleak top{}  sorted by {}   up/down select  s sort  p pause  q quit",
                    paused_ ? " (paused)" : "", name_of(options_.sort_by)),
        Style::plain, true);
    if (lines_.empty()) put(2, if_empty_, Style::plain);
    for (int row = 0; row < room && first_line_ + row < std::ssize(lines_); ++row) {
      const Line& line = lines_[first_line_ + row];
      put(1 + row, line.text, line.style, !line.key.empty() && line.key == selected_);
    }
    if (pane > 0) put(LINES - pane, "STACK", Style::heading);
    for (int row = 1; row < pane && row <= std::ssize(details); ++row)
      put(LINES - pane + row, "  " + details[row - 1], Style::plain);
    wrefresh(stdscr);
  }

  Watch& watch_;
  PageOptions options_;
  const std::string& if_empty_;
  std::vector<LiveProcess> processes_;
  std::vector<Line> lines_;
  std::string selected_;
  int first_line_ = 0;
  bool paused_ = false;
};

}  // namespace

bool run_screen(Watch& watch, const PageOptions& options, bool color, const std::string& if_empty) {
  if (!is_terminal(standard_input) || !is_terminal(standard_output)) return false;
  catch_quit_signals();

  const auto restore = [](SCREEN* screen) {
    endwin();
    delscreen(screen);
  };
  const std::unique_ptr<SCREEN, decltype(restore)> terminal(newterm(nullptr, stdout, stdin),
                                                            restore);
  if (!terminal || tigetstr("cup") == nullptr) return false;  // it cannot move the cursor
  Screen(watch, options, color, if_empty).run();
  return true;
}

}  // namespace clleak
