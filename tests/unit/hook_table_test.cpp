#include "layer/hooks/hook_table.hpp"

#include <algorithm>
#include <map>
#include <regex>
#include <set>

#include "common/platform/files.hpp"
#include "common/platform/processes.hpp"
#include "layer/hooks/extensions.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"

using namespace clleak::layer;

namespace {

// From "(" to its match.
std::size_t count_parameters(std::string_view list) {
  std::size_t count = 1;
  int depth = 0;
  for (const char letter : list) {
    if (letter == '(') ++depth;
    if (letter == ',' && depth == 1) ++count;
    if (letter == ')' && --depth == 0) break;
  }
  return count;
}

// The functions that the headers declare, each with its number of parameters.
std::map<std::string, std::size_t> functions_in(const std::string& folder) {
  const std::regex declaration(R"(cl[A-Z]\w+(?=\s*\())");
  std::map<std::string, std::size_t> functions;
  for (const std::string& header : clleak::entries_of(folder)) {
    if (!header.ends_with(".h")) continue;
    const std::string text = clleak::read_file(header);
    for (std::size_t at = 0; (at = text.find("\ncl", at)) != std::string::npos;) {
      const char* line = &text[++at];
      std::cmatch name;
      if (std::regex_search(line, name, declaration, std::regex_constants::match_continuous))
        functions[name.str()] = count_parameters(line);
    }
  }
  std::erase_if(functions, [](const auto& entry) { return entry.first.ends_with("_t"); });
  return functions;
}

bool is_on_this_system(const std::string& function) {
  return !test::on_linux || !std::regex_search(function, std::regex("D3D|DX9"));
}

}  // namespace

TEST_CASE("what the headers offer to create, enqueue or set an argument is followed", "[headers]") {
  const std::string chosen = clleak::environment_variable("CLLEAK_TEST_HEADERS");
  const std::regex wanted(
      "cl(Create|Clone|Import|Remap|Retain|Release|Enqueue|SetKernelArg|(?!Get).*(Alloc|Free)).*");
  const std::vector<ExtensionRule> extensions = extension_rules();
  int checked = 0;
  for (const auto& function : functions_in(chosen.empty() ? OPENCL_HEADERS : chosen)) {
    const auto& [name, parameters] = function;
    CAPTURE(function.first);
    const auto rule = std::ranges::find(extensions, name, &ExtensionRule::name);
    if (rule != extensions.end()) {
      CHECK(rule->parameters == parameters);
      ++checked;
    } else if (std::regex_match(name, wanted) && is_on_this_system(name)) {
      CHECK(std::ranges::count(slot_rules(), name, &SlotRule::name) == 1);
    }
  }
  CHECK(checked > 40);
}

TEST_CASE("every slot of the dispatch table is classified once") {
  std::set<std::size_t> slots;
  for (const SlotRule& rule : slot_rules()) CHECK(slots.insert(rule.slot).second);
  CHECK(slots.size() == dispatch_entries);
}

TEST_CASE("no create, retain, release or enqueue passes unseen") {
  const std::regex lifetime_call("cl(Create|Clone|Link|Retain|Release|Enqueue|SVM).*");
  int checked = 0;
  for (const SlotRule& rule : slot_rules()) {
    const std::string name(rule.name);
    CAPTURE(name);
    if (std::regex_match(name, lifetime_call) && is_on_this_system(name)) {
      CHECK(rule.install != nullptr);
      ++checked;
    }
  }
  CHECK(checked > 80);
}
