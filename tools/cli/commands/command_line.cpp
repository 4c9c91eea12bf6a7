#include "tools/cli/commands/command_line.hpp"

#include <fmt/format.h>
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <algorithm>
#include <stdexcept>

#include "common/options/option_table.hpp"
#include "common/options/options_variable.hpp"
#include "common/platform/processes.hpp"

#include "common/platform/files.hpp"
#include "tools/cli/commands/usage.hpp"

namespace clleak {
namespace {

std::string help_row(const std::string& option, std::string_view help) {
  constexpr std::size_t width = 22;
  return option.size() < width ? fmt::format("  {:<{}}{}\n", option, width, help)
                               : fmt::format("  {}\n  {:<{}}{}\n", option, "", width, help);
}

std::string help_text() {
  std::string text = fmt::format("clleak {}.\n\nUsage:\n", purpose);
  for (const UsageRow& way : ways_to_run) text += fmt::format("  {:<47}{}\n", way.form, way.help);
  text += "\nOptions, which are also keys in CLLEAK_OPTIONS=key=value:key=value:\n";
  for (const OptionSpec& spec : option_table()) text += help_row(spec.form(), spec.help);
  text += "\nOther options:\n";
  for (const UsageRow& option : other_options)
    text += help_row(std::string(option.form), option.help);
  text += "\nExit status, the first that applies:\n";
  for (const UsageRow& status : exit_statuses)
    text += help_row(std::string(status.form), status.help);
  return text;
}

// CTest passes these to a memory checker. They mean nothing more to clleak.
constexpr std::array<std::string_view, 3> ctest_options = {"--tool", "--leak-check",
                                                           "--show-reachable"};

// CTest puts the log first. It joins a value to its option for Valgrind, and not for the other.
// MEMORYCHECK_COMMAND_OPTIONS takes the place of --tool, so the log's name counts as a sign too.
Dialect dialect_of(const std::vector<std::string>& arguments, bool has_tool,
                   const std::string& log_file) {
  if (!has_tool &&
      with_slashes(log_file).find("/Testing/Temporary/MemoryChecker.") == std::string::npos)
    return Dialect::none;
  return arguments.front().find('=') != std::string::npos ? Dialect::valgrind
                                                          : Dialect::cuda_sanitizer;
}

void add_option(CLI::App& app, const OptionSpec& spec, CommandLine& line) {
  std::string names = fmt::format("--{}", spec.name);
  if (!spec.short_name.empty()) names += fmt::format(",-{}", spec.short_name);
  CLI::Option* option = spec.is_switch() ? app.add_flag(names) : app.add_option(names);
  option->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)->each([&](const std::string& value) {
    line.given.emplace(spec.name);
    try {
      spec.set(line.options, value);
    } catch (const std::invalid_argument& problem) {
      throw std::invalid_argument(fmt::format("--{}", problem.what()));
    }
  });
}

// What CLI11 did not recognise: perhaps unknown options, perhaps "--", then the operands.
std::vector<std::string> operands_from(std::vector<std::string> rest, bool options_may_follow) {
  for (auto word = rest.begin(); word != rest.end(); ++word) {
    if (*word == "--") {
      rest.erase(word);
      break;
    }
    if (word->starts_with('-')) {
      throw std::invalid_argument(fmt::format("unknown option {}; clleak --help lists the options",
                                              word->substr(0, word->find('='))));
    }
    if (!options_may_follow) break;
  }
  return rest;
}

// CLI11 would give "--json=" the next word, so an unset shell variable could overwrite the program.
void split_empty_values(std::vector<std::string>& words, bool options_may_follow) {
  for (auto word = words.begin(); word != words.end() && *word != "--"; ++word) {
    if (!word->starts_with('-') && !options_may_follow) return;
    if (!word->starts_with("--")) continue;
    const bool empty_value = word->ends_with('=');
    const OptionSpec* spec = find_option(word->substr(2, word->size() - (empty_value ? 3 : 2)));
    if (spec != nullptr ? spec->is_switch() : std::ranges::count(ctest_options, *word) == 0)
      continue;
    if (empty_value) {
      word->pop_back();
      word = words.emplace(word + 1);
    } else if (word + 1 != words.end()) {
      ++word;  // its value
    }
  }
}

CommandLine::Action take_subcommand(std::vector<std::string>& arguments) {
  const auto* found =
      arguments.empty() ? subcommands.end() : std::ranges::find(subcommands, arguments.front());
  if (found == subcommands.end()) return CommandLine::Action::run;
  arguments.erase(arguments.begin());
  return static_cast<CommandLine::Action>(1 + found - subcommands.begin());
}

// Null if they are as they should be.
const char* fault_in_operands(const CommandLine& line) {
  const std::size_t count = line.operands.size();
  switch (line.action) {
    case CommandLine::Action::report:
      return count == 0 ? "report needs a saved report, a ledger or a pid" : nullptr;
    case CommandLine::Action::diff:
      return count != 2 ? "diff needs two saved reports: OLD.json NEW.json" : nullptr;
    case CommandLine::Action::top:
      return count > 1 || (count == 1 && !as_pid(line.operands.front()))
                 ? "top takes one pid, or none for all your audited processes"
                 : nullptr;
    case CommandLine::Action::doctor:
      return count > 1 ? "doctor takes one program, without its arguments, or none" : nullptr;
    case CommandLine::Action::explain:
      return count > 1 ? "explain takes one kind of finding, or none to list them" : nullptr;
    default:
      return count == 0 ? "no program to run; usage: clleak [options] program [args...]" : nullptr;
  }
}

}  // namespace

CommandLine parse_command_line(std::vector<std::string> arguments, const std::string& variable) {
  using Action = CommandLine::Action;
  const OptionsVariable from_variable = parse_options_variable(variable);
  CommandLine line;
  line.action = take_subcommand(arguments);
  line.options = from_variable.options;
  const bool reporting = line.action != Action::run;

  split_empty_values(arguments, reporting);

  CLI::App app;
  app.set_help_flag();
  app.allow_extras()->prefix_command(!reporting);
  for (const OptionSpec& spec : option_table()) add_option(app, spec, line);
  for (const std::string_view name : ctest_options)
    app.add_option(std::string(name))->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  const CLI::Option* help = app.add_flag("-h,--help");
  const CLI::Option* version = app.add_flag("--version");
  const CLI::Option* print_layer = app.add_flag("--print-layer");
  const CLI::Option* print_stand_in = app.add_flag("--print-stand-in");
  if (reporting) {
    app.add_option_function<int>("--no-ledger", [&](int error) { line.no_ledger = error; });
    app.add_option_function<std::int64_t>("--running-since",
                                          [&](std::int64_t time) { line.running_since = time; });
  }
  try {
    app.parse(std::vector(arguments.rbegin(), arguments.rend()));  // CLI11 takes them from the back
  } catch (const CLI::ArgumentMismatch& problem) {
    const std::string_view message = problem.what();  // it starts with the option's name
    throw std::invalid_argument(
        fmt::format("{} needs a value", message.substr(0, message.find(':'))));
  } catch (const CLI::ParseError& problem) {
    throw std::invalid_argument(problem.what());
  }
  line.operands = operands_from(app.remaining(), reporting);
  if (!arguments.empty())
    line.options.dialect = dialect_of(arguments, app.count("--tool") > 0, line.options.log_file);
  if (line.options.dialect != Dialect::none) line.options.allow_unaudited = true;

  if (*help || *version) {
    line.action = Action::print_text;
    line.text = *help ? help_text() : "clleak " CLLEAK_VERSION "\n";
  } else if (*print_layer || *print_stand_in) {
    // A bad variable must not fail this: the program would run with no layer, and in silence.
    if (*print_stand_in) check_is_offered("print-stand-in");
    line.action = *print_layer ? Action::print_layer : Action::print_stand_in;
  } else if (!from_variable.error.empty()) {
    throw std::invalid_argument(from_variable.error);
  } else if (const char* fault = fault_in_operands(line)) {
    throw std::invalid_argument(fault);
  }
  return line;
}

}  // namespace clleak
