#pragma once

#include <string>
#include <string_view>

namespace clleak {

// A symbol as its qualified name, with no return type, parameters or compiler suffix.
std::string readable_name(const std::string& symbol);

// Shows long template arguments as <...>.
std::string without_long_template_arguments(std::string_view name);

}  // namespace clleak
