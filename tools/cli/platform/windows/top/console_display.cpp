#include <algorithm>

#include "common/platform/windows/win32.hpp"
#include "tools/cli/top/display.hpp"

namespace clleak {
namespace {

int key_of(const KEY_EVENT_RECORD& event) {
  switch (event.wVirtualKeyCode) {
    case VK_UP: return keys::up;
    case VK_DOWN: return keys::down;
    case VK_PRIOR: return keys::page_up;
    case VK_NEXT: return keys::page_down;
    case VK_HOME: return keys::home;
    case VK_END: return keys::end;
    default: return event.uChar.UnicodeChar != 0 ? int{event.uChar.UnicodeChar} : int{keys::none};
  }
}

WORD color_of(Line::Style style, WORD usual) {
  switch (style) {
    case Line::Style::error: return FOREGROUND_RED;
    case Line::Style::warning: return FOREGROUND_RED | FOREGROUND_GREEN;
    case Line::Style::heading: return FOREGROUND_GREEN | FOREGROUND_BLUE;
    default: return usual;
  }
}

// It draws on a screen buffer of its own. The user's comes back, as it was, when that is closed.
class ConsoleDisplay : public Display {
 public:
  ConsoleDisplay(UniqueFd screen, bool color) : screen_(std::move(screen)), color_(color) {
    const CONSOLE_CURSOR_INFO hidden{1, FALSE};
    ::SetConsoleCursorInfo(handle_of(screen_), &hidden);
    ::SetConsoleActiveScreenBuffer(handle_of(screen_));
  }
  ~ConsoleDisplay() override { ::SetConsoleActiveScreenBuffer(handle_of(standard_output)); }

  int begin() override {
    CONSOLE_SCREEN_BUFFER_INFO now{};
    ::GetConsoleScreenBufferInfo(handle_of(screen_), &now);
    window_ = now.srWindow;
    usual_ = now.wAttributes;
    size_ = {static_cast<SHORT>(window_.Right - window_.Left + 1),
             static_cast<SHORT>(window_.Bottom - window_.Top + 1)};
    cells_.assign(static_cast<std::size_t>(size_.X) * size_.Y, {{L' '}, usual_});
    return size_.Y;
  }

  void put(int row, std::string_view text, Line::Style style, bool reversed) override {
    if (row >= size_.Y) return;
    // The lower four bits are the letters' colour, and the next four that of the ground.
    const WORD ground = usual_ >> 4U & 0xfU;
    WORD letters = color_ ? color_of(style, usual_ & 0xfU) : usual_ & 0xfU;
    if (is_bold(style) && ground < FOREGROUND_INTENSITY) letters |= FOREGROUND_INTENSITY;
    const auto colors =
        static_cast<WORD>(reversed ? letters << 4U | ground : ground << 4U | letters);
    std::wstring line = wide(text);
    line.resize(size_.X, L' ');
    std::ranges::transform(line, cells_.begin() + std::ptrdiff_t{row} * size_.X,
                           [&](wchar_t letter) {
                             return CHAR_INFO{{letter}, colors};
                           });
  }

  void show() override {
    SMALL_RECT written = window_;
    ::WriteConsoleOutputW(handle_of(screen_), cells_.data(), size_, {}, &written);
  }

  // Ctrl-C does not end the wait, so that is kept short.
  int wait_for_key(int milliseconds) override {
    INPUT_RECORD input{};
    DWORD count = 0;
    if (::WaitForSingleObject(handle_of(standard_input), std::min(milliseconds, 250)) !=
            WAIT_OBJECT_0 ||
        ::ReadConsoleInputW(handle_of(standard_input), &input, 1, &count) == FALSE ||
        input.EventType != KEY_EVENT || input.Event.KeyEvent.bKeyDown == FALSE)
      return keys::none;
    return key_of(input.Event.KeyEvent);
  }

 private:
  UniqueFd screen_;
  bool color_;
  SMALL_RECT window_{};
  COORD size_{};
  WORD usual_ = 0;
  std::vector<CHAR_INFO> cells_;
};

}  // namespace

std::unique_ptr<Display> open_display(bool color) {
  UniqueFd screen = owning(::CreateConsoleScreenBuffer(GENERIC_READ | GENERIC_WRITE,
                                                       FILE_SHARE_READ | FILE_SHARE_WRITE, nullptr,
                                                       CONSOLE_TEXTMODE_BUFFER, nullptr));
  return screen ? std::make_unique<ConsoleDisplay>(std::move(screen), color) : nullptr;
}

}  // namespace clleak
