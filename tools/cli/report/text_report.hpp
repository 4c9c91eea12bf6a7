#pragma once

#include <string>

#include "tools/cli/report/report.hpp"

namespace clleak {

struct TextStyle {
  bool color = false;
  std::string folder;  // files under it are shown relative to it
};

// Empty if `options` asks for quiet and nothing is wrong.
std::string to_text(const Report& report, const Options& options, const TextStyle& style);

}  // namespace clleak
