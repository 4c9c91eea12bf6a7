#include "tools/cli/model/rust_names.hpp"

// Without this, libiberty declares basename in a way that clashes with glibc's.
#define HAVE_DECL_BASENAME 1
#include <demangle.h>

#include <cstdlib>
#include <memory>
#include <utility>

#include "common/text/strings.hpp"

namespace clleak {
namespace {

// The library reads only whole symbols, so "a::b" has to become "_ZN1a1bE" again.
std::string symbol_of(const std::string& name) {
  std::string symbol = "_ZN";
  for (const std::string& part : split(name, ':')) {
    if (!part.empty()) symbol += std::to_string(part.size()) + part;
  }
  return symbol + 'E';
}

}  // namespace

std::string plain_rust_name(const std::string& name) {
  const bool is_symbol = name.starts_with("_R") || name.starts_with("_ZN");
  if (!is_symbol && name.find("::h") == std::string::npos) return name;
  const std::unique_ptr<char, void (*)(void*)> plain(
      rust_demangle((is_symbol ? name : symbol_of(name)).c_str(), DMGL_NO_OPTS), std::free);
  return plain ? plain.get() : name;
}

void tidy_rust_name(Frame& frame) {
  if (std::string plain = plain_rust_name(frame.function); plain != frame.function)
    frame.hashed_function = std::exchange(frame.function, std::move(plain));
}

}  // namespace clleak
