#include "tools/cli/top/screen.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <memory>

#include "common/platform/files.hpp"
#include "common/platform/terminal.hpp"
#include "tools/cli/top/display.hpp"

namespace clleak {
namespace {

using Style = Line::Style;

class Screen {
 public:
  Screen(Display& display, Watch& watch, const PageOptions& options, const std::string& if_empty)
      : display_(display), watch_(watch), options_(options), if_empty_(if_empty) {}

  void run() {
    using namespace std::chrono;
    for (steady_clock::time_point due; !was_asked_to_quit();) {
      if (steady_clock::now() >= due) {
        if (!paused_) processes_ = watch_.read();
        due = steady_clock::now() + 1s;
      }
      draw();
      const int key = display_.wait_for_key(static_cast<int>(
          std::max<std::int64_t>(ceil<milliseconds>(due - steady_clock::now()).count(), 0)));

      if (key == 'q' || key == 'Q' || has_hung_up(standard_input)) return;
      handle(key);
    }
  }

 private:
  void handle(int key) {
    const std::ptrdiff_t everything = std::ssize(lines_);
    switch (key) {
      case keys::up:
      case 'k': return move_by(-1);
      case keys::down:
      case 'j': return move_by(1);
      case keys::page_up: return move_by(-rows_ / 2);
      case keys::page_down: return move_by(rows_ / 2);
      case keys::home: return move_by(-everything);
      case keys::end: return move_by(everything);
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

  void put(int row, std::string_view text, Style style, bool reversed = false) {
    display_.put(row, text, style, reversed);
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
    rows_ = display_.begin();
    const int pane = details.empty() ? 0 : std::min(rows_ / 3, 14);
    const int room = std::max(rows_ - pane - 1, 1);
    const int selected_line =
        selected != lines_.end() ? static_cast<int>(selected - lines_.begin()) : 0;
    first_line_ = std::min(first_line_, std::max(static_cast<int>(lines_.size()) - room, 0));
    first_line_ = std::clamp(first_line_, selected_line - room + 1, selected_line);

    put(0,
        fmt::format("clleak top{}  sorted by {}   up/down select  s sort  p pause  q quit",
                    paused_ ? " (paused)" : "", name_of(options_.sort_by)),
        Style::plain, true);
    if (lines_.empty()) put(2, if_empty_, Style::plain);
    for (int row = 0; row < room && first_line_ + row < std::ssize(lines_); ++row) {
      const Line& line = lines_[first_line_ + row];
      put(1 + row, line.text, line.style, !line.key.empty() && line.key == selected_);
    }
    if (pane > 0) put(rows_ - pane, "STACK", Style::heading);
    for (int row = 1; row < pane && row <= std::ssize(details); ++row)
      put(rows_ - pane + row, "  " + details[row - 1], Style::plain);
    display_.show();
  }

  Display& display_;
  Watch& watch_;
  PageOptions options_;
  const std::string& if_empty_;
  std::vector<LiveProcess> processes_;
  std::vector<Line> lines_;
  std::string selected_;
  int rows_ = 0;
  int first_line_ = 0;
  bool paused_ = false;
};

}  // namespace

bool run_screen(Watch& watch, const PageOptions& options, bool color, const std::string& if_empty) {
  if (!is_terminal(standard_input) || !is_terminal(standard_output)) return false;
  catch_quit_signals();

  const std::unique_ptr<Display> display = open_display(color);
  if (!display) return false;
  Screen(*display, watch, options, if_empty).run();
  return true;
}

}  // namespace clleak
