// Numbers as people read them, in no locale.
#pragma once

#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>

namespace clleak {

// 12,345
inline std::string with_commas(std::uint64_t number) {
  std::string digits = std::to_string(number);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

inline std::string with_precision(double number, std::chars_format format, int precision) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.begin(), text.end(), number, format, precision).ptr};
}

// 0.25, 3.1 or 1,234
inline std::string rounded(double number) {
  return number >= 9.95 ? with_commas(static_cast<std::uint64_t>(std::llround(number)))
                        : with_precision(number, std::chars_format::general, 2);
}

// 1.5 KiB
inline std::string byte_size(std::uint64_t bytes) {
  if (bytes < 1024) return std::to_string(bytes) + " B";
  constexpr std::array units = {" KiB", " MiB", " GiB", " TiB"};
  double size = static_cast<double>(bytes) / 1024;
  std::size_t unit = 0;
  for (; size >= 1023.95 && unit + 1 < units.size(); ++unit) size /= 1024;
  return with_precision(size, std::chars_format::fixed, 1) + units[unit];
}

// 3 buffers
inline std::string counted(std::uint64_t count, std::string_view noun) {
  const char* plural = noun.ends_with('s') || noun.ends_with("sh") ? "es" : "s";
  return with_commas(count) + " " + std::string(noun) + (count == 1 ? "" : plural);
}

inline double per_second(std::uint64_t count, std::uint64_t nanoseconds) {
  return nanoseconds > 0 ? static_cast<double>(count) * 1e9 / static_cast<double>(nanoseconds) : 0;
}

}  // namespace clleak
