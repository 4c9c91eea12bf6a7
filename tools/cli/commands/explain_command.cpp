// clleak explain: prints a kind's page of the manual, or lists the kinds.
#include <fmt/format.h>

#include <stdexcept>

#include "common/text/typed_name.hpp"
#include "tools/cli/commands/commands.hpp"
#include "tools/cli/findings/kind_pages.hpp"
#include "tools/cli/findings/phrases.hpp"
#include "tools/cli/output/outputs.hpp"

namespace clleak {
namespace {

std::string list_of_kinds() {
  std::string text;
  for (const KindRow& kind : kind_table) text += fmt::format("{:<20}{}\n", kind.name, kind.meaning);
  return text + "\nFor an example and its fix, run: clleak explain KIND\n";
}

// People copy the name from a report with its colon, or from CTest, which gives it a capital.
Kind kind_named(const std::string& typed) {
  const std::string name =
      canonical_name(typed.ends_with(':') ? typed.substr(0, typed.size() - 1) : typed);
  if (const std::optional<Kind> kind = value_named<Kind>(name)) return *kind;

  std::vector<std::string> alike;
  for (const KindRow& kind : kind_table) {
    if (name.size() > 2 &&
        (kind.name.find(name) != std::string::npos || name.starts_with(kind.name)))
      alike.emplace_back(kind.name);
  }
  throw std::invalid_argument(
      fmt::format("no kind of finding is called '{}'; {}clleak explain lists them all", typed,
                  alike.empty() ? "" : "see " + listed(alike) + "; "));
}

}  // namespace

int explain_command(const CommandLine& line) {
  print(line.operands.empty() ? list_of_kinds() : plain_page_of(kind_named(line.operands.front())));
  return 0;
}

}  // namespace clleak
