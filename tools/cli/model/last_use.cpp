#include "tools/cli/model/last_use.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <string>
#include <utility>

namespace clleak {

void add_last_uses(std::vector<LastUse>& uses, const std::vector<LastUse>& more) {
  if (more.empty()) return;
  uses.insert(uses.end(), more.begin(), more.end());
  std::map<std::string, LastUse> by_path;
  for (LastUse& use : std::exchange(uses, {})) {
    LastUse& sum = by_path[path_key(use.stack)];
    sum = {sum.count + use.count, sum.bytes + use.bytes, std::move(use.stack)};
  }
  for (auto& [path, use] : by_path) uses.push_back(std::move(use));
  std::ranges::stable_sort(uses, std::greater(), &LastUse::bytes);
}

}  // namespace clleak
