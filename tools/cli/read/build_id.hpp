#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <span>
#include <string>

namespace clleak {

// As `readelf -n` shows it.
inline std::string build_id_text(const void* bytes, std::size_t size) {
  return fmt::format("{:02x}",
                     fmt::join(std::span(static_cast<const unsigned char*>(bytes), size), ""));
}

}  // namespace clleak
