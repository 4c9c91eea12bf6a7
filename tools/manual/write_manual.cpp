// write_manual MAN_PAGE COMPLETION: makes both from the option table, during the build.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <fstream>

#include "common/options/option_table.hpp"
#include "tools/cli/commands/usage.hpp"
#include "tools/cli/model/kinds.hpp"

namespace clleak {
namespace {

std::string roff(std::string_view text) {
  std::string escaped;
  for (const char letter : text)
    escaped += letter == '-' ? std::string("\\-") : std::string(1, letter);
  return escaped;
}

std::string entry(std::string_view term, std::string_view text) {
  return fmt::format(".TP\n\\fB{}\\fR\n{}\n", roff(term), roff(text));
}

std::string man_page() {
  std::string page =
      fmt::format(".TH CLLEAK 1 \"\" \"clleak {}\"\n.SH NAME\nclleak \\- {}\n.SH SYNOPSIS\n",
                  CLLEAK_VERSION, purpose);
  for (const UsageRow& way : ways_to_run) page += entry(way.form, way.help);
  page += ".SH OPTIONS\nOptions stop at the program's name.\n";
  for (const OptionSpec& spec : option_table()) page += entry(spec.form(), spec.help);
  for (const UsageRow& option : other_options) page += entry(option.form, option.help);
  page += ".SH FINDINGS\nclleak explain KIND shows an example of each, and its fix.\n";
  for (const KindRow& kind : kind_table) page += entry(kind.name, kind.meaning);
  page += ".SH EXIT STATUS\nThe first that applies:\n";
  for (const UsageRow& status : exit_statuses) page += entry(status.form, status.help);
  return page + ".SH ENVIRONMENT\n" +
         entry("CLLEAK_OPTIONS",
               "options as key=value:key=value, for clleak and for the layer alone") +
         entry("TMPDIR", "where processes keep their records until they are reported") +
         ".SH SEE ALSO\nThe manual is in share/doc/clleak, under the same prefix as clleak.\n";
}

std::string completion() {
  std::string options;
  std::string values;
  for (const OptionSpec& spec : option_table()) {
    options += fmt::format("--{} ", spec.name);
    if (spec.is_switch()) continue;
    std::string choices(spec.value_name);
    std::ranges::replace(choices, '|', ' ');
    std::string source = choices != spec.value_name ? fmt::format("-W '{}'", choices) : "-W ''";
    if (spec.value_name == "FILE") source = "-f";
    if (spec.value_name == "DIR") source = "-d";
    values += fmt::format("    --{}) source=({}) ;;\n", spec.name, source);
  }
  for (const UsageRow& option : other_options) options += fmt::format("{} ", option.form);
  return fmt::format(R"(# bash completion for clleak
_clleak_value() {{
  case $1 in
{}    *) return 1 ;;
  esac
}}

_clleak() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} before=${{COMP_WORDS[COMP_CWORD - 1]}} source i options=1
  [[ $word != = ]] || word=
  [[ $before != = ]] || before=${{COMP_WORDS[COMP_CWORD - 2]}}
  case ${{COMP_WORDS[1]}} in
    {}) ;;
    *) # Options stop at the program's name.
      for ((i = 1; i < COMP_CWORD; i++)); do
        if _clleak_value "${{COMP_WORDS[i]}}"; then
          [[ ${{COMP_WORDS[++i]}} != = ]] || ((++i))
        elif [[ ${{COMP_WORDS[i]}} != -* ]]; then
          options=
        fi
      done
      ;;
  esac
  if [[ -z $options ]]; then
    source=(-f)
  elif _clleak_value "$before"; then
    :
  elif [[ $word == -* ]]; then
    source=(-W '{}')
  elif [[ ${{COMP_WORDS[1]}} == explain ]] && ((COMP_CWORD > 1)); then
    source=(-W '{}')
  elif ((COMP_CWORD == 1)); then
    source=(-W '{}' -c -f)
  else
    source=(-c -f)
  fi
  mapfile -t COMPREPLY < <(compgen "${{source[@]}}" -- "$word")
}}
complete -o filenames -F _clleak clleak
)",
                     values, fmt::join(subcommands, " | "), options,
                     fmt::join(enum_names<Kind>, " "), fmt::join(subcommands, " "));
}

}  // namespace
}  // namespace clleak

int main(int argc, char** argv) {
  return argc == 3 && (std::ofstream(argv[1]) << clleak::man_page() << std::flush) &&
                 (std::ofstream(argv[2]) << clleak::completion() << std::flush)
             ? 0
             : 1;
}
