#include "tools/cli/command_line.hpp"

#include <fmt/core.h>
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <algorithm>
#include <stdexcept>

#include "clleak/shared/options_variable.hpp"

namespace clleak {
namespace {

std::string help_row(const std::string& option, std::string_view help) {
  constexpr std::size_t width = 22;
  return option.size() < width ? fmt::format("  {:<{}}{}\n", option, width, help)
                               : fmt::format("  {}\n  {:<{}}{}\n", option, "", width, help);
}

std::string help_text() {
  std::string text =
      R"(clleak finds OpenCL leaks and the causes of growing memory, and names their lines.

Usage:
  clleak [options] [--] program [args...]        run it, then report on stderr
  OPENCL_LAYERS=$(clleak --print-layer) program  the same report, with no wrapper
  clleak report [options] FILE|PID...            show a saved report, or a running or
                                                 killed process
  clleak doctor                                  check the loader, drivers and layer

Options:
)";
  for (const OptionSpec& spec : option_table) {
    const std::string short_form =
        spec.short_name.empty() ? "" : fmt::format("-{}, ", spec.short_name);
    text += help_row(fmt::format("{}--{} {}", short_form, spec.name, spec.value_name), spec.help);
  }
  return text + "\n" + help_row("--print-layer", "print the layer's path") +
         help_row("--version", "print the version") + help_row("-h, --help", "print this help") +
         R"(
CLLEAK_OPTIONS=key=value:key=value takes the options in the first group, with or without
the wrapper.

Exit status, the first that applies:
  126, 127              the program could not be run
  the program's own     if it is not 0; 128 + the signal if it was killed
  23                    findings
  125                   clleak failed, audited nothing or lost records
)";
}

void add_option(CLI::App& app, const OptionSpec& spec, Options& options) {
  std::string names = fmt::format("--{}", spec.name);
  if (!spec.short_name.empty()) names += fmt::format(",-{}", spec.short_name);
  CLI::Option* option = spec.is_switch() ? app.add_flag(names) : app.add_option(names);
  option->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)->each([&](const std::string& value) {
    try {
      spec.set(options, value);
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
    if (spec == nullptr || spec->is_switch()) continue;
    if (empty_value) {
      word->pop_back();
      word = words.emplace(word + 1);
    } else if (word + 1 != words.end()) {
      ++word;  // its value
    }
  }
}

CommandLine::Action take_subcommand(std::vector<std::string>& arguments) {
  if (arguments.empty()) return CommandLine::Action::run;
  const std::string first = arguments.front();
  if (first == "diff" || first == "top") {
    throw std::invalid_argument(
        fmt::format("'{0}' is reserved for a command of clleak; to check a program of that name, "
                    "run clleak -- {0}",
                    first));
  }
  if (first != "report" && first != "doctor") return CommandLine::Action::run;
  arguments.erase(arguments.begin());
  return first == "report" ? CommandLine::Action::report : CommandLine::Action::doctor;
}

}  // namespace

CommandLine parse_command_line(std::vector<std::string> arguments, const std::string& variable) {
  using Action = CommandLine::Action;
  const OptionsVariable from_variable = parse_options_variable(variable);
  CommandLine line;
  line.action = take_subcommand(arguments);
  line.options = from_variable.options;
  const bool reporting = line.action == Action::report;

  split_empty_values(arguments, reporting);

  CLI::App app;
  app.set_help_flag();
  app.allow_extras()->prefix_command(!reporting);
  for (const OptionSpec& spec : option_table) add_option(app, spec, line.options);
  const CLI::Option* help = app.add_flag("-h,--help");
  const CLI::Option* version = app.add_flag("--version");
  const CLI::Option* print_layer = app.add_flag("--print-layer");
  if (reporting)
    app.add_option_function<int>("--no-ledger", [&](int error) { line.no_ledger = error; });
  try {
    std::reverse(arguments.begin(), arguments.end());  // CLI11 takes them from the back
    app.parse(arguments);
  } catch (const CLI::ArgumentMismatch& problem) {
    const std::string_view message = problem.what();  // it starts with the option's name
    throw std::invalid_argument(
        fmt::format("{} needs a value", message.substr(0, message.find(':'))));
  } catch (const CLI::ParseError& problem) {
    throw std::invalid_argument(problem.what());
  }
  line.operands = operands_from(app.remaining(), reporting);

  if (*help || *version) {
    line.action = Action::print_text;
    line.text = *help ? help_text() : "clleak " CLLEAK_VERSION "\n";
  } else if (*print_layer) {
    // A bad variable must not fail this: the program would run with no layer, and in silence.
    line.action = Action::print_layer;
  } else if (!from_variable.error.empty()) {
    throw std::invalid_argument(from_variable.error);
  } else if (line.action == Action::doctor) {
    if (!line.operands.empty()) throw std::invalid_argument("doctor takes no program or file");
  } else if (line.operands.empty()) {
    throw std::invalid_argument(
        reporting ? "report needs a saved report, a ledger or a pid"
                  : "no program to run; usage: clleak [options] program [args...]");
  }
  return line;
}

}  // namespace clleak
