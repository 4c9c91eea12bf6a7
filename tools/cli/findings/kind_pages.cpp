#include "tools/cli/findings/kind_pages.hpp"

#include <algorithm>

#include "common/text/strings.hpp"

namespace clleak {

std::string plain_page_of(Kind kind) {
  std::string text;
  bool in_code = false;
  for (const std::string& line : split(page_of(kind), '\n')) {
    if (line.starts_with("```")) {
      in_code = !in_code;
    } else {
      text.append(in_code && !line.empty() ? "    " : "").append(line) += '\n';
    }
  }
  return text;
}

std::string introduction_to(Kind kind) {
  const std::string_view page = page_of(kind);
  const std::size_t start = page.find("\n\n") + 2;  // after the heading
  std::string text(page.substr(start, page.find("\n\n", start) - start));
  std::ranges::replace(text, '\n', ' ');
  std::erase(text, '`');
  return text;
}

}  // namespace clleak
