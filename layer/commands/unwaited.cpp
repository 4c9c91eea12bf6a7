#include "layer/commands/unwaited.hpp"

#include <algorithm>
#include <set>

namespace clleak::layer {
namespace {

constexpr std::size_t most_outline_entries = 512;

}  // namespace

void Unwaited::add_dependency(std::uint64_t number, CommandId other) {
  dependencies_.emplace_hint(dependencies_.end(), number, other);
  if (dependencies_.size() <= most_outline_entries) return;

  // Drop every second dependency on each queue. The later one that stays implies it.
  std::set<ledger::Index> just_kept;
  for (auto entry = dependencies_.end(); entry != dependencies_.begin();) {
    const ledger::Index queue = (--entry)->second.queue();
    if (just_kept.insert(queue).second) continue;
    just_kept.erase(queue);
    entry = dependencies_.erase(entry);
  }
  while (dependencies_.size() > most_outline_entries / 4 * 3)
    dependencies_.erase(dependencies_.begin());
}

void Unwaited::add_bytes(std::uint64_t number, std::uint64_t bytes) {
  bytes_ += bytes;
  bytes_by_number_[number] += bytes;
  if (bytes_by_number_.size() <= most_outline_entries) return;

  // Only small neighbours merge, so that the outline stays even.
  const std::uint64_t largest_merge = bytes_ / (most_outline_entries / 4);
  for (auto entry = bytes_by_number_.begin(); std::next(entry) != bytes_by_number_.end();) {
    std::uint64_t& next = std::next(entry)->second;
    if (entry->second + next > largest_merge) {
      ++entry;
    } else {
      next += entry->second;
      entry = bytes_by_number_.erase(entry);
    }
  }
}

void Unwaited::wait_before(std::uint64_t position, std::vector<CommandId>& also) {
  first_ = std::max(first_, position);
  while (!bytes_by_number_.empty() && bytes_by_number_.begin()->first < position) {
    bytes_ -= bytes_by_number_.extract(bytes_by_number_.begin()).mapped();
  }
  while (!dependencies_.empty() && dependencies_.begin()->first < position) {
    also.push_back(dependencies_.extract(dependencies_.begin()).mapped());
  }
}

}  // namespace clleak::layer
