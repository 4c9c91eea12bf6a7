#include "common/platform/windows/command_line.hpp"

#include <algorithm>
#include <span>

#include "common/platform/processes.hpp"
#include "common/platform/windows/win32.hpp"

namespace clleak {
namespace {

// Takes one word from `at` on. In the program's name, a backslash never escapes a quote.
std::wstring take_word(std::wstring_view line, std::size_t& at, bool has_escapes) {
  std::wstring word;
  for (bool is_quoted = false; at < line.size(); ++at) {
    if (!is_quoted && (line[at] == L' ' || line[at] == L'\t')) break;
    const std::size_t past_backslashes = std::min(line.find_first_not_of(L'\\', at), line.size());
    const bool reaches_quote = line.substr(past_backslashes).starts_with(L'"');
    const std::size_t backslashes = past_backslashes - at;
    if (!reaches_quote || (backslashes > 0 && !has_escapes)) {
      word += line[at];
      continue;
    }
    word.append(backslashes / 2, L'\\');
    at = past_backslashes;
    if (backslashes % 2 == 1) {
      word += L'"';
    } else if (has_escapes && is_quoted && line.substr(at).starts_with(L"\"\"")) {
      word += line[at++];
    } else {
      is_quoted = !is_quoted;
    }
  }
  return word;
}

}  // namespace

std::vector<CommandWord> split_command_line(std::wstring_view line) {
  std::vector<CommandWord> words;
  for (std::size_t at = 0; (at = line.find_first_not_of(L" \t", at)) < line.size();) {
    const std::size_t start = at;
    words.push_back({narrow(take_word(line, at, !words.empty())), start});
  }
  return words;
}

std::string shell_quoted(const std::string& argument) {
  std::string text = "\"";
  std::size_t backslashes = 0;
  for (const char letter : argument) {
    if (letter == '"') text.append(backslashes + 1, '\\');
    backslashes = letter == '\\' ? backslashes + 1 : 0;
    text += letter;
  }
  return text.append(backslashes, '\\') + '"';
}

std::wstring command_line_for(const std::vector<std::string>& words) {
  const std::wstring_view own_line = ::GetCommandLineW();
  const std::vector<CommandWord> own = split_command_line(own_line);
  if (!words.empty() && own.size() > words.size() &&
      std::ranges::equal(std::span(own).last(words.size()), words, {}, &CommandWord::text))
    return std::wstring(own_line.substr(own[own.size() - words.size()].start));
  std::string line;
  for (const std::string& word : words) {
    const bool is_plain = !word.empty() && word.find_first_of(" \t\"") == std::string::npos;
    line += (line.empty() ? "" : " ") + (is_plain ? word : shell_quoted(word));
  }
  return wide(line);
}

}  // namespace clleak
