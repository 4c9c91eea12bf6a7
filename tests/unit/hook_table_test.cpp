#include "layer/hooks/hook_table.hpp"

#include <catch2/catch.hpp>
#include <regex>
#include <set>

using namespace clleak::layer;

TEST_CASE("every slot of the dispatch table is classified once") {
  std::set<std::size_t> slots;
  for (const SlotRule& rule : slot_rules()) CHECK(slots.insert(rule.slot).second);
  CHECK(slots.size() == dispatch_entries);
}

TEST_CASE("no create, retain, release or enqueue passes unseen") {
  const std::regex lifetime_call("cl(Create|Clone|Link|Retain|Release|Enqueue|SVM).*");
  const std::regex windows_only(".*(D3D|DX9).*");
  int checked = 0;
  for (const SlotRule& rule : slot_rules()) {
    const std::string name(rule.name);
    CAPTURE(name);
    if (std::regex_match(name, lifetime_call) && !std::regex_match(name, windows_only)) {
      CHECK(rule.install != nullptr);
      ++checked;
    }
  }
  CHECK(checked > 80);
}
