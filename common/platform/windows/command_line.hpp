// A Windows process gets its command as one line of text, and splits that by itself.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace clleak {

struct CommandWord {
  std::string text;
  std::size_t start = 0;  // in the line
};

// As the C runtime does it. CommandLineToArgvW does not say where a word starts, and would bring
// the whole shell into the program.
std::vector<CommandWord> split_command_line(std::wstring_view line);

// The line that gives these words. If they are the last of this process's own, it is just what the
// user typed, since cmd.exe and others have rules of their own for quotes.
std::wstring command_line_for(const std::vector<std::string>& words);

}  // namespace clleak
