#include "common/options/option_table.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <initializer_list>
#include <stdexcept>

#include "common/text/strings.hpp"

namespace clleak {
namespace {

// Each parser throws std::invalid_argument that says what it expected.
namespace option_value {

std::string file(std::string_view value) {
  // `--json --quiet` is a forgotten value, not a wish for a file of that name.
  if (value.empty() || value.starts_with('-')) throw std::invalid_argument("a file name");
  return std::string(value);
}

std::string pattern(std::string_view value) {
  const std::string_view text = trimmed(value);
  if (text.empty() || text == "^" || text == "$" || text.starts_with('-'))
    throw std::invalid_argument("a part of the name of a function, file or module");
  return std::string(text);
}

int number(std::string_view value, int least, int most) {
  int result = 0;
  const char* end = value.data() + value.size();
  const auto parsed = std::from_chars(value.data(), end, result);
  if (parsed.ec != std::errc() || parsed.ptr != end || result < least || result > most) {
    throw std::invalid_argument("a number from " + std::to_string(least) + " to " +
                                std::to_string(most));
  }
  return result;
}

// 4096, 64K, 256MiB or 1.5GB. Every unit is a power of 1024.
std::uint64_t size(std::string_view value) {
  double number = -1;
  const char* end = value.data() + value.size();
  const auto parsed = std::from_chars(value.data(), end, number, std::chars_format::fixed);
  std::string unit;
  for (const char letter : trimmed({parsed.ptr, end})) {
    unit += static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  for (const std::string prefix : {"", "k", "m", "g", "t"}) {
    const bool matches =
        unit == prefix || unit == prefix + "b" || (!prefix.empty() && unit == prefix + "ib");
    if (matches && number >= 0 && number < 0x1p62) return static_cast<std::uint64_t>(number);
    number *= 1024;
  }
  throw std::invalid_argument("a size such as 4096, 64K, 256M or 1.5G");
}

// `names` are in the order of the enumerators.
template <class Enum>
Enum choice(std::string_view value, std::initializer_list<std::string_view> names) {
  const auto* found = std::find(names.begin(), names.end(), value);
  if (found != names.end()) return static_cast<Enum>(found - names.begin());
  std::string expected;
  for (const std::string_view name : names) {
    expected.append(expected.empty() ? "one of " : ", ").append(name);
  }
  throw std::invalid_argument(expected);
}

bool boolean(std::string_view value) {
  if (value == "1" || value == "true" || value == "yes" || value == "on") return true;
  if (value == "0" || value == "false" || value == "no" || value == "off") return false;
  throw std::invalid_argument("yes or no (1 or 0)");
}

}  // namespace option_value

constexpr std::array all_options = {
    OptionSpec{"json", "", "FILE", "also write the report as JSON; %p is the pid, %h the host",
               [](Options& o, std::string_view v) { o.json = option_value::file(v); }},
    OptionSpec{"html", "", "FILE", "also write the report as one web page",
               [](Options& o, std::string_view v) { o.html = option_value::file(v); }},
    OptionSpec{"sarif", "", "FILE", "also write the report as SARIF, for code scanning",
               [](Options& o, std::string_view v) { o.sarif = option_value::file(v); }},
    OptionSpec{"log-file", "", "FILE", "write the text report there instead of stderr",
               [](Options& o, std::string_view v) { o.log_file = option_value::file(v); }},
    OptionSpec{"fail-on", "", "error|warning|note|never",
               "the least severity that fails the run (default: error)",
               [](Options& o, std::string_view v) {
                 o.fail_on = option_value::choice<FailOn>(v, {"error", "warning", "note", "never"});
               }},
    OptionSpec{
        "error-exitcode", "", "N", "the exit status for findings (default: 23)",
        [](Options& o, std::string_view v) { o.error_exitcode = option_value::number(v, 0, 255); }},
    OptionSpec{"leaks", "", "all|recurring", "recurring makes a one-off leak a note (default: all)",
               [](Options& o, std::string_view v) {
                 o.leaks = option_value::choice<Leaks>(v, {"all", "recurring"});
               }},
    OptionSpec{
        "suppressions", "", "FILE", "accept the findings that its rules match; may be repeated",
        [](Options& o, std::string_view v) { o.suppressions.push_back(option_value::file(v)); }},
    OptionSpec{"gen-suppressions", "", "FILE", "write rules that accept the findings of this run",
               [](Options& o, std::string_view v) { o.gen_suppressions = option_value::file(v); }},
    OptionSpec{"baseline", "", "FILE", "accept the findings of this JSON report unless they grow",
               [](Options& o, std::string_view v) { o.baseline = option_value::file(v); }},
    OptionSpec{"max-in-flight", "", "N", "more unfinished commands on a queue are a backlog",
               [](Options& o, std::string_view v) {
                 o.max_in_flight = option_value::number(v, 1, most_in_flight - 1);
               },
               Applies::to_ledgers},
    OptionSpec{"max-held-bytes", "", "SIZE", "more released memory held by a queue is a backlog",
               [](Options& o, std::string_view v) { o.max_held_bytes = option_value::size(v); },
               Applies::to_ledgers},
    OptionSpec{"on-misuse", "", "forward|block|abort",
               "what becomes of a call that misuses a handle (default: forward)",
               [](Options& o, std::string_view v) {
                 o.on_misuse = option_value::choice<OnMisuse>(v, {"forward", "block", "abort"});
               },
               Applies::while_running},
    OptionSpec{"live-warnings", "", "yes|no",
               "say backlog, growth and misuse as they happen (default: yes)",
               [](Options& o, std::string_view v) { o.live_warnings = option_value::boolean(v); },
               Applies::while_running},
    OptionSpec{"preload", "", "", "preload the stand-in loader, for DT_RPATH or a renamed loader",
               [](Options& o, std::string_view v) { o.preload = option_value::boolean(v); },
               Applies::while_running},
    OptionSpec{"loader", "", "FILE", "the loader or vendor's library for the stand-in to call",
               [](Options& o, std::string_view v) { o.loader = option_value::file(v); },
               Applies::while_running},
    OptionSpec{
        "allow-unaudited", "", "", "do not fail when no process created a context",
        [](Options& o, std::string_view v) { o.allow_unaudited = option_value::boolean(v); }},
    OptionSpec{"show-notes", "", "", "show notes in full, with their stacks and fixes",
               [](Options& o, std::string_view v) { o.show_notes = option_value::boolean(v); }},
    OptionSpec{"verbose", "", "", "show every finding, path and frame in the text",
               [](Options& o, std::string_view v) { o.verbose = option_value::boolean(v); }},
    OptionSpec{
        "wrapper", "", "PATTERN", "frames that match are never the site; may be repeated",
        [](Options& o, std::string_view v) { o.wrappers.push_back(option_value::pattern(v)); }},
    OptionSpec{
        "debug-dir", "", "DIR", "look there for debug files, by build id; may be repeated",
        [](Options& o, std::string_view v) { o.debug_dirs.push_back(option_value::file(v)); }},
    OptionSpec{"num-callers", "", "N", "the most frames in a stack (default: 24)",
               [](Options& o, std::string_view v) {
                 o.num_callers = option_value::number(v, 1, max_num_callers);
               }},
    OptionSpec{"python-lines", "", "safe|all",
               "all takes the GIL to see reads and writes (default: safe)",
               [](Options& o, std::string_view v) {
                 o.python_lines = option_value::choice<PythonLines>(v, {"safe", "all"});
               },
               Applies::while_running},
    OptionSpec{"color", "", "auto|always|never", "colour the text report (default: auto)",
               [](Options& o, std::string_view v) {
                 o.color = option_value::choice<Color>(v, {"auto", "always", "never"});
               }},
    OptionSpec{"quiet", "q", "", "print nothing unless something is wrong",
               [](Options& o, std::string_view v) { o.quiet = option_value::boolean(v); }},
};

}  // namespace

void OptionSpec::set(Options& options, std::string_view value) const {
  try {
    parse(options, value);
  } catch (const std::invalid_argument& expected) {
    throw std::invalid_argument(std::string(name) + " takes " + expected.what() + ", not '" +
                                std::string(value) + "'");
  }
}

std::span<const OptionSpec> option_table() { return all_options; }

const OptionSpec* find_option(std::string_view name) {
  const auto* found = std::ranges::find_if(all_options, [&](const OptionSpec& spec) {
    return spec.name == name || (!name.empty() && spec.short_name == name);
  });
  return found != all_options.end() ? found : nullptr;
}

}  // namespace clleak
