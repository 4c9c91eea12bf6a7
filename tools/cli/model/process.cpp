#include "tools/cli/model/process.hpp"

#include <algorithm>
#include <cctype>

namespace clleak {

std::string command_to_type(const Process& process) {
  constexpr std::size_t longest = 400;
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           contains("_-+=/.,:@%", std::string(1, static_cast<char>(letter)));
  };
  std::string text;
  for (const std::string& argument : process.command) {
    if (text.size() + argument.size() > longest) return text + " # and further arguments";
    if (!text.empty()) text += ' ';
    if (!argument.empty() && std::ranges::all_of(argument, is_plain)) {
      text += argument;
      continue;
    }
    text += '\'';
    for (const char letter : argument)
      text += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
    text += '\'';
  }
  return text;
}

}  // namespace clleak
