// Names and paths come from the audited program, so they may hold anything.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace clleak {
namespace detail {

// The length of the printable UTF-8 character that `text` starts with, or 0.
inline std::size_t printable_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return lead >= 0x20 && lead != 0x7f ? 1 : 0;
  if (lead < 0xc2 || lead > 0xf4) return 0;
  const std::size_t length = 2 + (lead >= 0xe0 ? 1 : 0) + (lead >= 0xf0 ? 1 : 0);
  if (text.size() < length) return 0;

  char32_t code = lead & (0x7fU >> length);
  for (const char byte : text.substr(1, length - 1)) {
    const auto bits = static_cast<unsigned char>(byte);
    if ((bits & 0xc0U) != 0x80) return 0;
    code = code << 6U | (bits & 0x3fU);
  }
  const bool overlong = (length == 3 && code < 0x800) || (length == 4 && code < 0x10000);
  const bool invalid = overlong || (code >= 0xd800 && code <= 0xdfff) || code > 0x10ffff;
  const bool moves_text = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return invalid || code < 0xa0 || moves_text ? 0 : length;
}

}  // namespace detail

// Writes as \xNN whatever could start a line, steer a terminal or reorder text, and bad UTF-8.
inline std::string printable(std::string_view text) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string result;
  while (!text.empty()) {
    if (const std::size_t length = detail::printable_length(text)) {
      result += text.substr(0, length);
      text.remove_prefix(length);
    } else {
      const auto byte = static_cast<unsigned char>(text.front());
      result += {'\\', 'x', digits[byte / 16], digits[byte % 16]};
      text.remove_prefix(1);
    }
  }
  return result;
}

}  // namespace clleak
