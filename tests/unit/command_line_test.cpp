#include "tools/cli/commands/command_line.hpp"

#include <this_system/traits.hpp>
#include "common/options/option_table.hpp"
#include "common/options/options_variable.hpp"
#include "common/platform/files.hpp"

#include "tests/support/catch.hpp"
#include "tools/cli/run/environment.hpp"

using namespace clleak;
using Words = std::vector<std::string>;

TEST_CASE("options stop at the program's name") {
  const CommandLine line = parse_command_line(
      {"--json=a", "--log-file", "b", "-q", "app", "--json", "c", "--", "-x"}, "");
  CHECK(line.options.json == "a");
  CHECK(line.options.log_file == "b");
  CHECK(line.options.quiet);
  CHECK(line.operands == Words{"app", "--json", "c", "--", "-x"});
  CHECK(parse_command_line({"--", "-app", "--"}, "").operands == Words{"-app", "--"});
  CHECK(parse_command_line({"app", "--json="}, "").operands == Words{"app", "--json="});
  CHECK(parse_command_line({"--", "report"}, "").action == CommandLine::Action::run);
  CHECK(parse_command_line({"--allow-unaudited", "true"}, "").operands == Words{"true"});
}

TEST_CASE("the last setting wins, and the command line comes after the variable") {
  const Options options = parse_command_line({"--json=b", "--json=c", "--quiet=0", "app"},
                                             "json=a:quiet:leaks=recurring")
                              .options;
  CHECK(options.json == "c");
  CHECK_FALSE(options.quiet);
  CHECK(options.leaks == Leaks::recurring);
}

TEST_CASE("a bad command line names its fault") {
  const auto [arguments, message] = GENERATE(table<Words, std::string>({
      {{"-x", "app"}, "unknown option -x"},
      {{"--json"}, "--json needs a value"},
      {{"--json", "--quiet", "app"}, "--json takes a file name, not '--quiet'"},
      {{"--json=", "app", "argument"}, "--json takes a file name, not ''"},
      {{"-q", "--color", "never", "--log-file=", "app", "argument"},
       "--log-file takes a file name"},
      {{"--num-callers", "0", "app"}, "--num-callers takes a number from 1 to 256, not '0'"},
      {{"--error-exitcode=256", "app"}, "from 0 to 255"},
      {{"--error-exitcode=1x", "app"}, "not '1x'"},
      {{"--quiet=maybe", "app"}, "--quiet takes yes or no"},
      {{"--max-in-flight=0", "app"}, "--max-in-flight takes a number from 1"},
      {{"--max-held-bytes=lots", "app"}, "--max-held-bytes takes a size such as"},
      {{"--max-held-bytes=-1M", "app"}, "not '-1M'"},
      {{"--max-held-bytes=inf", "app"}, "not 'inf'"},
      {{"--max-held-bytes=9999999999T", "app"}, "not '9999999999T'"},
      {{"--no-ledger=1", "app"}, "unknown option --no-ledger"},
      {{"report", "a.json", "--jsno"}, "unknown option --jsno"},
      {{"report"}, "report needs"},
      {{"diff", "a"}, "diff needs two"},
      {{"top", "ffmpeg"}, "top takes one pid"},
      {{"doctor", "app", "other"}, "doctor takes one program"},
  }));
  CHECK_THROWS_WITH(parse_command_line(arguments, ""), Contains(message));
}

TEST_CASE("a size reads the same however it is typed") {
  const std::string size = GENERATE("1572864", "1536k", "1536 KiB", "1.5M", "1.5mb", "1572864B");
  CHECK(parse_command_line({"--max-held-bytes", size, "app"}, "").options.max_held_bytes ==
        1'572'864);
}

TEST_CASE("CLLEAK_OPTIONS reads the same however it is typed") {
  const std::string text = GENERATE(
      "json=a b.json:log-file=x:quiet=1",
      ":json=a b.json::log_file=x:quiet:", " JSON = 'a b.json' : --log-file=\"x\" : q=true\r\n");
  const OptionsVariable variable = parse_options_variable(text);
  CHECK(variable.error.empty());
  CHECK(variable.options.json == "a b.json");
  CHECK(variable.options.log_file == "x");
  CHECK(variable.options.quiet);
}

TEST_CASE("a quoted value may hold a colon, and reaches the report command whole") {
  const OptionsVariable variable = parse_options_variable("json='12:30 a=b.json':quiet");
  Words arguments = variable.arguments;
  arguments.emplace_back("app");
  const Options options = parse_command_line(arguments, "").options;
  CHECK(options.json == "12:30 a=b.json");
  CHECK(options.quiet);
}

TEST_CASE("a bad entry in CLLEAK_OPTIONS is named and spares the others") {
  const auto [entry, message] = GENERATE(table<std::string, std::string>({
      {"jsno=x", "unknown key 'jsno'"},
      {"=x", "unknown key ''"},
      {"json", "json takes a file name"},
      {"color=blue", "color takes one of auto, always, never, not 'blue'"},
      {"json=a,quiet=1", "separate the entries"},
      {"json=a quiet=1", "separate the entries"},
      {"json='a", "the quote in 'a"},
  }));
  const OptionsVariable variable = parse_options_variable("leaks=recurring:" + entry);
  CHECK_THAT(variable.error, StartsWith("CLLEAK_OPTIONS: ") && Contains(message));
  CHECK(variable.arguments == Words{"--leaks=recurring"});
}

TEST_CASE("the help and the manual list every option") {
  const std::string help = parse_command_line({"--help"}, "").text;
  const std::string manual = read_file(SOURCE_DIR "/docs/options.md");
  for (const OptionSpec& spec : option_table()) {
    CHECK_THAT(help, Contains("--" + std::string(spec.name)));
    CHECK_THAT(manual, Contains("--" + std::string(spec.name)));
  }
}

TEST_CASE("clleak goes first in the list of layers, once") {
  CHECK(layer_list("/a/clleak.so", "") == "/a/clleak.so");
  const auto as_list = [](std::string text) {
    std::ranges::replace(text, ',', this_system::list_separator);
    return text;
  };
  CHECK(layer_list("/a/clleak.so", as_list(",x.so,,/b/clleak.so,y.so")) ==
        as_list("/a/clleak.so,x.so,y.so"));
}
