#include "tools/cli/model/process.hpp"

#include <algorithm>
#include <cctype>

#include "common/platform/processes.hpp"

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
    text += !argument.empty() && std::ranges::all_of(argument, is_plain) ? argument
                                                                         : shell_quoted(argument);
  }
  return text;
}

}  // namespace clleak
