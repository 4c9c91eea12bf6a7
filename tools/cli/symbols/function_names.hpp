#pragma once

#include <string>
#include <string_view>

namespace clleak {

// A symbol as its qualified name, with no return type, parameters or compiler suffix.
std::string readable_name(const std::string& symbol);

// Turns "draw(int)::{lambda()#2}::operator()" into "draw::{lambda}", as the scopes of DWARF name
// it.
std::string with_plain_lambda(const std::string& name);

// Shows long template arguments as <...>.
std::string without_long_template_arguments(std::string_view name);

}  // namespace clleak
