#include "common/options/option_table.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <stdexcept>
#include <this_system/traits.hpp>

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

template <auto least, decltype(least) most>
auto number(std::string_view value) {
  decltype(least) result = 0;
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
  for (const char letter : trimmed({parsed.ptr, end}))
    unit += static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  for (const std::string prefix : {"", "k", "m", "g", "t"}) {
    const bool matches =
        unit == prefix || unit == prefix + "b" || (!prefix.empty() && unit == prefix + "ib");
    if (matches && number >= 0 && number < 0x1p62) return static_cast<std::uint64_t>(number);
    number *= 1024;
  }
  throw std::invalid_argument("a size such as 4096, 64K, 256M or 1.5G");
}

bool boolean(std::string_view value) {
  if (value == "1" || value == "true" || value == "yes" || value == "on") return true;
  if (value == "0" || value == "false" || value == "no" || value == "off") return false;
  throw std::invalid_argument("yes or no (1 or 0)");
}

}  // namespace option_value

// Sets that member of the options, or adds to it if it is a list.
template <auto member, auto parse>
void store(const OptionSpec& /*spec*/, Options& options, std::string_view value) {
  if constexpr (requires { (options.*member).push_back(parse(value)); }) {
    (options.*member).push_back(parse(value));
  } else {
    options.*member = parse(value);
  }
}

// The option's `value_name` lists the choices, in the order of the enumerators.
template <auto member, class Enum>
void choose(const OptionSpec& spec, Options& options, std::string_view value) {
  const std::vector<std::string> names = split(spec.value_name, '|');
  std::string expected;
  for (const std::string& name : names) expected += (expected.empty() ? "one of " : ", ") + name;
  const auto found = std::ranges::find(names, value);
  if (found == names.end()) throw std::invalid_argument(expected);
  options.*member = static_cast<Enum>(found - names.begin());
}

constexpr std::array all_options = {
    OptionSpec{"json", "", "FILE", "also write the report as JSON; %p is the pid, %h the host",
               store<&Options::json, option_value::file>},
    OptionSpec{"html", "", "FILE", "also write the report as one web page",
               store<&Options::html, option_value::file>},
    OptionSpec{"sarif", "", "FILE", "also write the report as SARIF, for code scanning",
               store<&Options::sarif, option_value::file>},
    OptionSpec{"log-file", "", "FILE", "write the text report there instead of stderr",
               store<&Options::log_file, option_value::file>},
    OptionSpec{
        "fail-on", "", "error|warning|note|never",
        "the least severity that fails the run; note also shows notes in full (default: error)",
        choose<&Options::fail_on, FailOn>},
    OptionSpec{"error-exitcode", "", "N",
               "the exit status for findings; 0 lets them pass (default: 23)",
               store<&Options::error_exitcode, option_value::number<0, 255>>},
    OptionSpec{"leaks", "", "all|recurring",
               "with recurring, a one-off leak is only a note (default: all)",
               choose<&Options::leaks, Leaks>},
    OptionSpec{"suppressions", "", "FILE",
               "accept the findings that its rules match; may be repeated",
               store<&Options::suppressions, option_value::file>},
    OptionSpec{"gen-suppressions", "", "FILE", "write rules that accept the findings of this run",
               store<&Options::gen_suppressions, option_value::file>},
    OptionSpec{"baseline", "", "FILE", "accept the findings of this JSON report unless they grow",
               store<&Options::baseline, option_value::file>},
    OptionSpec{"max-in-flight", "", "N",
               "call it a backlog if a queue has more unfinished commands",
               store<&Options::max_in_flight, option_value::number<1, most_in_flight - 1>>,
               Applies::to_ledgers},
    OptionSpec{"max-held-bytes", "", "SIZE",
               "likewise for released memory that a queue holds, such as 64M or 1.5G",
               store<&Options::max_held_bytes, option_value::size>, Applies::to_ledgers},
    OptionSpec{"on-misuse", "", "forward|block|abort",
               "what becomes of a call that misuses a handle (default: forward)",
               choose<&Options::on_misuse, OnMisuse>, Applies::while_running},
    OptionSpec{"quarantine", "", "",
               "keep the last 4,096 released objects (256 MiB) alive, to catch stale handles",
               store<&Options::quarantine, option_value::boolean>, Applies::while_running},
    OptionSpec{"heap", "", "", "also sample the process's heap, and say whose memory grows",
               store<&Options::heap, option_value::boolean>, Applies::while_running},
    OptionSpec{"live-warnings", "", "yes|no",
               "warn of backlog, growth and misuse as they happen (default: yes)",
               store<&Options::live_warnings, option_value::boolean>, Applies::while_running},
    OptionSpec{"preload", "", "", "preload the stand-in loader, for DT_RPATH or a renamed loader",
               store<&Options::preload, option_value::boolean>, Applies::while_running},
    OptionSpec{"loader", "", "FILE", "give the program this loader or vendor's library",
               store<&Options::loader, option_value::file>, Applies::while_running},
    OptionSpec{"allow-unaudited", "", "", "do not fail when no process created a context",
               store<&Options::allow_unaudited, option_value::boolean>},
    OptionSpec{"show-notes", "", "", "show notes in full, with their stacks and fixes",
               store<&Options::show_notes, option_value::boolean>},
    OptionSpec{"verbose", "", "", "show every finding, path and frame in the text",
               store<&Options::verbose, option_value::boolean>},
    OptionSpec{"wrapper", "", "PATTERN",
               "name the callers of matching frames, not the frames; may be repeated",
               store<&Options::wrappers, option_value::pattern>},
    OptionSpec{"debug-dir", "", "DIR", "look there for debug files, by build id; may be repeated",
               store<&Options::debug_dirs, option_value::file>},
    OptionSpec{"debuginfod", "", "", "fetch debug files from the servers in DEBUGINFOD_URLS",
               store<&Options::debuginfod, option_value::boolean>},
    OptionSpec{"num-callers", "", "N", "the most frames in a stack, up to 256 (default: 24)",
               store<&Options::num_callers, option_value::number<1, max_num_callers>>},
    OptionSpec{"python-lines", "", "safe|all",
               "all takes the GIL, on a Python that clleak does not know (default: safe)",
               choose<&Options::python_lines, PythonLines>, Applies::while_running},
    OptionSpec{"java-lines", "", "safe|all|no",
               "safe reads Java's frames wherever that cannot harm the JVM (default: safe)",
               choose<&Options::java_lines, JavaLines>, Applies::while_running},
    OptionSpec{"break-at", "", "SERIAL", "raise SIGTRAP in the call that creates that object",
               store<&Options::break_at, option_value::number<std::uint64_t{1}, UINT64_MAX>>,
               Applies::while_running},
    OptionSpec{"pytest", "", "", "fail each pytest test that leaks, and does so again",
               store<&Options::pytest, option_value::boolean>, Applies::while_running},
    OptionSpec{"color", "", "auto|always|never",
               "colour the text report; auto heeds NO_COLOR and TERM=dumb (default: auto)",
               choose<&Options::color, Color>},
    OptionSpec{"quiet", "q", "", "print nothing unless something is wrong",
               store<&Options::quiet, option_value::boolean>},
};

}  // namespace

std::string OptionSpec::form() const {
  return (short_name.empty() ? "" : "-" + std::string(short_name) + ", ") + "--" +
         std::string(name) + (is_switch() ? "" : " " + std::string(value_name));
}

void OptionSpec::set(Options& options, std::string_view value) const {
  check_is_offered(name);
  try {
    parse(*this, options, value);
  } catch (const std::invalid_argument& expected) {
    throw std::invalid_argument(std::string(name) + " takes " + expected.what() + ", not '" +
                                std::string(value) + "'");
  }
}

void check_is_offered(std::string_view option) {
  if (std::ranges::count(this_system::refused_options, option) > 0)
    throw std::invalid_argument(std::string(option) + " works only on Linux");
}

std::span<const OptionSpec> option_table() { return all_options; }

const OptionSpec* find_option(std::string_view name) {
  const auto* found = std::ranges::find_if(all_options, [&](const OptionSpec& spec) {
    return spec.name == name || (!name.empty() && spec.short_name == name);
  });
  return found != all_options.end() ? found : nullptr;
}

}  // namespace clleak
