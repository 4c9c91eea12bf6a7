#include "tools/cli/symbols/function_names.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

namespace clleak {
namespace {

constexpr std::size_t none = std::string_view::npos;

void erase_all(std::string& text, std::string_view from, std::string_view up_to = {}) {
  for (std::size_t start = text.find(from); start != none; start = text.find(from, start)) {
    const std::size_t end = text.find(up_to, start + from.size());
    text.erase(start, end == none ? none : end + up_to.size() - start);
  }
}

// Where the bracket that matches the one at `close` is.
std::size_t opening_parenthesis(std::string_view text, std::size_t close) {
  int depth = 0;
  for (std::size_t i = close + 1; i-- > 0;) {
    if (text[i] == ')') ++depth;
    if (text[i] == '(' && --depth == 0) return i;
  }
  return none;
}

// Only a template's symbol has a return type: it ends at the last space outside brackets.
std::string_view without_return_type(std::string_view name) {
  if (!name.ends_with('>')) return name;
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t i = 0; i < name.size(); ++i) {
    if (depth == 0 && name.substr(0, i).ends_with("operator")) break;
    if (std::string_view("<({").find(name[i]) != none) ++depth;
    if (std::string_view(">)}").find(name[i]) != none) --depth;
    if (depth == 0 && name[i] == ' ' && !name.substr(i).starts_with(" const")) start = i + 1;
  }
  return name.substr(start);
}

}  // namespace

std::string readable_name(const std::string& symbol) {
  // Suffixes name a compiler's copy (.cold, .part.0) or a symbol version.
  std::string plain = symbol.substr(0, symbol.find('@'));
  if (!plain.starts_with("_Z")) return plain.substr(0, plain.find('.', 1));
  const std::unique_ptr<char, void (*)(void*)> demangled(
      abi::__cxa_demangle(plain.c_str(), nullptr, nullptr, nullptr), std::free);
  if (!demangled) return plain;

  std::string name = demangled.get();
  erase_all(name, "(anonymous namespace)::");
  erase_all(name, "[abi:", "]");
  erase_all(name, " [clone ", "]");
  if (const std::size_t close = name.rfind(')'); close != none)
    name.resize(std::min(opening_parenthesis(name, close), name.size()));
  return std::string(without_return_type(name));
}

std::string with_plain_lambda(const std::string& name) {
  const std::size_t lambda = name.find("::{lambda(");
  if (lambda == none || !name.ends_with("::operator()")) return name;
  std::string_view outer = std::string_view(name).substr(0, lambda);
  // A lambda among a template's arguments is not the function itself.
  if (std::ranges::count(outer, '<') != std::ranges::count(outer, '>')) return name;
  if (outer.ends_with(" const")) outer.remove_suffix(std::string_view(" const").size());
  if (outer.ends_with(')')) outer = outer.substr(0, opening_parenthesis(outer, outer.size() - 1));
  return std::string(outer) + "::{lambda}";
}

std::string without_long_template_arguments(std::string_view name) {
  constexpr std::size_t longest = 24;
  std::string result;
  std::size_t open = 0;
  int depth = 0;
  for (const char letter : name) {
    // A Rust name may start with its type in such brackets, and that is the part to read.
    const bool is_no_template =
        result.empty() || result.ends_with("operator") || result.ends_with("operator<");
    result += letter;
    if (letter == '<' && !is_no_template && depth++ == 0) open = result.size();
    if (letter == '>' && depth > 0 && --depth == 0 && result.size() - open > longest) {
      result.resize(open);
      result += "...>";
    }
  }
  return result;
}

}  // namespace clleak
