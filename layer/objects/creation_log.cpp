#include "layer/objects/creation_log.hpp"

#include <algorithm>

#include "common/platform/inlining.hpp"

namespace clleak::layer {

std::uint64_t CreationLog::mark() {
  const std::lock_guard lock(mutex_);
  is_on_ = true;  // first, so that the log has every call after the mark
  const std::uint64_t calls = std::atomic_ref(objects_.ledger.header().calls).load();
  first_mark_ = std::min(first_mark_, calls);
  return calls;
}

CLLEAK_SIDE_PATH void CreationLog::append(Identity object) {
  const std::lock_guard lock(mutex_);
  const std::uint64_t highest = entries_.empty() ? 0 : entries_.back().highest_call;
  if (entries_.size() == entries_.capacity()) {
    std::erase_if(entries_, [&](const Entry& entry) { return !objects_.find_same(entry.object); });
    entries_.reserve(entries_.size() * 2 + 64);  // so that the next sweep is as far off again
  }
  entries_.push_back({object, std::max(highest, object.call_number)});
}

std::vector<ObjectRecord> CreationLog::alive_since(std::uint64_t mark) {
  std::vector<ObjectRecord> alive;
  const auto note = [&](const ObjectRecord& object) {
    if (object.is_referenced() && object.call_number > mark) alive.push_back(object);
  };
  const std::lock_guard lock(mutex_);
  if (mark < first_mark_) {  // as with 0, for all objects
    objects_.for_each(note);
  } else {
    const auto first = std::ranges::upper_bound(entries_, mark, {}, &Entry::highest_call);
    std::for_each(first, entries_.end(), [&](const Entry& entry) {
      if (const auto record = objects_.find_same(entry.object)) note(*record);
    });
  }
  std::ranges::sort(alive, {}, &ObjectRecord::call_number);
  return alive;
}

}  // namespace clleak::layer
