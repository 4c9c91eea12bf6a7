// print_table NAME: prints one of the manual's tables, in Markdown, from the product's own.
#include <fmt/format.h>

#include <iostream>
#include <map>

#include "common/options/option_table.hpp"
#include "tools/cli/commands/usage.hpp"
#include "tools/cli/model/kinds.hpp"
#include "tools/cli/model/labels.hpp"
#include "tools/manual/json_tables.hpp"
#include "tools/manual/markdown.hpp"

namespace clleak {
namespace {

using markdown::code;
using markdown::head;
using markdown::row;

std::string table_of_commands() {
  std::string text = head({"Command", "Does"});
  for (const UsageRow& way : ways_to_run) text += row({code(way.form), way.help});
  return text;
}

std::string table_of_options() {
  std::string text = head({"Option", "Meaning", "On a saved report"});
  for (const OptionSpec& spec : option_table())
    text +=
        row({code(spec.form()), spec.help, spec.applies == Applies::to_reports ? "" : "no effect"});
  for (const UsageRow& option : other_options) text += row({code(option.form), option.help, ""});
  return text;
}

std::string table_of_statuses() {
  std::string text = head({"Status", "When"});
  for (const UsageRow& status : exit_statuses) text += row({status.form, status.help});
  return text;
}

std::string table_of_kinds() {
  std::string text = head({"Kind", "At worst", "Meaning", "Its line is", "It counts"});
  for (const KindRow& kind : kind_table) {
    text += row({fmt::format("[`{0}`](findings/{0}.md)", kind.name), name_of(kind.severity),
                 kind.meaning, kind.site, kind.unit});
  }
  return text;
}

std::string table_of_labels() {
  std::string text = head({"Label", "Its rows give"});
#define CLLEAK_LABEL_ROW(id, meaning) text += row({code(#id), meaning});
  CLLEAK_LABELS(CLLEAK_LABEL_ROW)
  return text;
}

std::string list_of_varying_kinds() {
  std::string text;
  for (const KindRow& kind : kind_table) {
    if (kind.repeatability == Repeatability::varies)
      text += (text.empty() ? "" : ", ") + code(kind.name);
  }
  return text + ".\n";
}

}  // namespace
}  // namespace clleak

int main(int argc, char** argv) {
  using namespace clleak;
  const std::map<std::string_view, std::string (*)()> tables = {
      {"commands", table_of_commands},
      {"options", table_of_options},
      {"statuses", table_of_statuses},
      {"kinds", table_of_kinds},
      {"labels", table_of_labels},
      {"varying-kinds", list_of_varying_kinds},
      {"json", json_tables}};
  const auto table = argc == 2 ? tables.find(argv[1]) : tables.end();
  if (table == tables.end()) {
    std::cerr << "print_table takes one of:";
    for (const auto& [name, write] : tables) std::cerr << ' ' << name;
    std::cerr << '\n';
    return 2;
  }
  return std::cout << table->second() << std::flush ? 0 : 1;
}
