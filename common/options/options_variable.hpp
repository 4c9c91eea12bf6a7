// CLLEAK_OPTIONS=key=value:key=value
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/options/options.hpp"

namespace clleak {

inline constexpr const char* options_variable = "CLLEAK_OPTIONS";

// A bad entry does not spoil the others: the layer cannot stop the program, so it goes on.
struct OptionsVariable {
  Options options;
  std::vector<std::string> arguments;  // the good entries, as "--key=value"
  std::string error;                   // about the bad ones; empty if there are none
};

OptionsVariable parse_options_variable(std::string_view text);

// A value as it must be written in the variable. Throws std::invalid_argument if it cannot be.
std::string quoted_value(const std::string& value);

}  // namespace clleak
