#pragma once

#include <cctype>
#include <string>
#include <string_view>

namespace clleak {

// Options and kinds are named in lower case, with hyphens. People also type capitals and
// underscores.
inline std::string canonical_name(std::string_view typed) {
  std::string name;
  for (const char letter : typed)
    name +=
        letter == '_' ? '-' : static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return name;
}

}  // namespace clleak
