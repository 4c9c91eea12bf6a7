#include "common/options/options_variable.hpp"

#include <algorithm>
#include <stdexcept>

#include "common/options/option_table.hpp"
#include "common/text/strings.hpp"
#include "common/text/typed_name.hpp"

namespace clleak {
namespace {

bool is_quote(char character) { return character == '"' || character == '\''; }

// Takes the first entry off `text`. A quoted value may hold colons, and any may start with a drive.
std::string_view take_entry(std::string_view& text) {
  std::size_t end = text.find_first_of(":=");
  if (end != std::string_view::npos && text[end] == '=') {
    end = text.find_first_not_of(" \t", end + 1);
    const std::string_view value = text.substr(std::min(end, text.size()));
    if (!value.empty() && is_quote(value.front())) end = text.find(value.front(), end + 1);
    if (starts_with_drive(value.substr(value.starts_with(R"(\\?\)") ? 4 : 0)))
      end = text.find(':', end) + 1;
    end = text.find(':', end);
  }
  const std::string_view entry = text.substr(0, end);
  text.remove_prefix(std::min(entry.size() + 1, text.size()));
  return trimmed(entry);
}

// People write keys as they would for a sanitizer (log_file) or on the command line (--log-file).
const OptionSpec& option_for_key(std::string_view key) {
  const std::string name =
      canonical_name(key.substr(std::min(key.find_first_not_of('-'), key.size())));
  if (const OptionSpec* spec = find_option(name)) return *spec;
  std::string keys;
  for (const OptionSpec& spec : option_table())
    keys.append(keys.empty() ? "" : ", ").append(spec.name);
  throw std::invalid_argument("unknown key '" + std::string(key) + "' (the keys are " + keys + ")");
}

std::string_view unquoted(std::string_view value) {
  if (value.empty() || !is_quote(value.front())) {
    // The sanitizers also split at these; taking the rest for a file name would lose an option.
    if (value.find('=', value.find_first_of(" ,;\t\n")) != std::string_view::npos) {
      throw std::invalid_argument("separate the entries in '" + std::string(value) +
                                  "' with ':', or quote the value");
    }
    return value;
  }
  if (value.size() < 2 || value.back() != value.front())
    throw std::invalid_argument("the quote in " + std::string(value) + " does not end the value");
  return value.substr(1, value.size() - 2);
}

void apply_entry(std::string_view entry, OptionsVariable& result) {
  const std::size_t equals = entry.find('=');
  const OptionSpec& spec = option_for_key(trimmed(entry.substr(0, equals)));
  std::string_view value = spec.is_switch() ? "1" : "";
  if (equals != std::string_view::npos) value = unquoted(trimmed(entry.substr(equals + 1)));
  spec.set(result.options, value);
  result.arguments.push_back("--" + std::string(spec.name) + "=" + std::string(value));
}

}  // namespace

OptionsVariable parse_options_variable(std::string_view text) {
  OptionsVariable result;
  while (!text.empty()) {
    const std::string_view entry = take_entry(text);
    try {
      if (!entry.empty()) apply_entry(entry, result);
    } catch (const std::invalid_argument& problem) {
      result.error += result.error.empty() ? std::string(options_variable) + ": " : "; ";
      result.error += problem.what();
    }
  }
  return result;
}

std::string quoted_value(const std::string& value) {
  for (const char quote : {'\'', '"'}) {
    if (value.find(quote) == std::string::npos) return quote + value + quote;
  }
  throw std::invalid_argument(std::string(options_variable) +
                              " cannot hold both kinds of quote in " + value);
}

}  // namespace clleak
