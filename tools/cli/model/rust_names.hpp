// Rust puts a hash in each symbol, which changes with every rebuild, and escapes its punctuation.
#pragma once

#include <string>

#include "tools/cli/model/stack.hpp"

namespace clleak {

// Takes a Rust symbol, or what a C++ demangler makes of one, as in "pool::get::h7ba1c0ffee5d1e55".
// Any other name stays as it is.
std::string plain_rust_name(const std::string& name);

// Gives the frame its plain name, and keeps the other in `hashed_function`.
void tidy_rust_name(Frame& frame);

}  // namespace clleak
