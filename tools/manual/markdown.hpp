#pragma once

#include <fmt/format.h>

#include <initializer_list>
#include <string>
#include <string_view>

namespace clleak::markdown {

using Cells = std::initializer_list<std::string_view>;

inline std::string code(std::string_view text) { return fmt::format("`{}`", text); }

inline std::string row(Cells cells) {
  std::string text = "|";
  for (const std::string_view cell : cells) {
    text += ' ';
    for (const char letter : cell) text += letter == '|' ? "\\|" : std::string(1, letter);
    text += " |";
  }
  return text + '\n';
}

inline std::string head(Cells titles) {
  std::string text = row(titles) + '|';
  for (std::size_t column = 0; column < titles.size(); ++column) text += "---|";
  return text + '\n';
}

}  // namespace clleak::markdown
