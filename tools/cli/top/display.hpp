// A terminal that `clleak top` has to itself.
#pragma once

#include <memory>
#include <string_view>

#include "tools/cli/top/page.hpp"

namespace clleak {

// A key that stands for a character has that character's code.
namespace keys {
enum : int { none = -1, up = -2, down = -3, page_up = -4, page_down = -5, home = -6, end = -7 };
}

inline bool is_bold(Line::Style style) {
  using enum Line::Style;
  return style == process || style == error || style == heading;
}

class Display {
 public:
  Display() = default;
  Display(const Display&) = delete;
  Display& operator=(const Display&) = delete;
  // It leaves the terminal as it was.
  virtual ~Display() = default;

  // Starts an empty picture, and returns how many rows the terminal has now.
  virtual int begin() = 0;
  // It cuts the text to the terminal's width.
  virtual void put(int row, std::string_view text, Line::Style style, bool reversed) = 0;
  virtual void show() = 0;
  // It gives keys::none for anything else, and once that time has passed.
  virtual int wait_for_key(int milliseconds) = 0;
};

// On stdin and stdout, which must be a terminal. Null if that cannot show a full screen.
std::unique_ptr<Display> open_display(bool color);

}  // namespace clleak
