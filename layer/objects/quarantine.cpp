#include "layer/objects/quarantine.hpp"

#include <algorithm>

#include "common/platform/inlining.hpp"

namespace clleak::layer {

CLLEAK_SIDE_PATH bool Quarantine::look_up(const void* handle) {
  const std::lock_guard lock(mutex_);
  return ages_.contains(handle);
}

void Quarantine::move_out(Age age, Leaving& leaving) {
  const Kept& object = leaving.emplace_back(std::move(kept_.at(age)));
  kept_.erase(age);
  ages_.erase(object.handle);
  for (const void* ancestor : object.ancestors) by_ancestor_.erase({ancestor, age});
  counters::add(bytes(), -object.bytes);
}

void Quarantine::move_dependents_out(const void* handle, Leaving& leaving) {
  for (;;) {
    const auto dependent = by_ancestor_.lower_bound({handle, 0});
    if (dependent == by_ancestor_.end() || dependent->first != handle) return;
    move_out(dependent->second, leaving);
  }
}

// Its dependents would keep it alive, and an allocation must be freed before its context goes.
void Quarantine::move_oldest_out(Leaving& leaving) {
  const Age oldest = kept_.begin()->first;
  move_dependents_out(kept_.begin()->second.handle, leaving);
  move_out(oldest, leaving);
}

bool Quarantine::add(Kept object, bool may_evict, Leaving& leaving) {
  const std::lock_guard lock(mutex_);
  const std::uint64_t room = std::min(most_bytes, device_bytes_ / 4);
  if (is_closed_ || object.bytes > room || ages_.contains(object.handle)) return false;
  while (kept_.size() == most_objects || counters::get(bytes()) > room - object.bytes) {
    if (!may_evict) return false;
    move_oldest_out(leaving);
  }
  const Age age = ++next_age_;
  for (const void* ancestor : object.ancestors) by_ancestor_.emplace(ancestor, age);
  ages_.emplace(object.handle, age);
  counters::add(bytes(), object.bytes);
  kept_.emplace(age, std::move(object));
  return true;
}

Quarantine::Leaving Quarantine::take(const void* handle) {
  const std::lock_guard lock(mutex_);
  Leaving leaving;
  if (const auto found = ages_.find(handle); found != ages_.end()) move_out(found->second, leaving);
  return leaving;
}

Quarantine::Leaving Quarantine::take_dependents(const void* handle) {
  const std::lock_guard lock(mutex_);
  Leaving leaving;
  move_dependents_out(handle, leaving);
  return leaving;
}

Quarantine::Leaving Quarantine::take_all() {
  const std::lock_guard lock(mutex_);
  Leaving leaving;
  while (!kept_.empty()) move_oldest_out(leaving);
  return leaving;
}

Quarantine::Leaving Quarantine::close() {
  if (const std::lock_guard lock(mutex_); std::exchange(is_closed_, true)) return {};
  return take_all();
}

void Quarantine::fit_device(std::uint64_t size) {
  const std::lock_guard lock(mutex_);
  if (size != 0) device_bytes_ = std::min(device_bytes_.load(), size);
}

// The driver, the display and other processes take some of the device too.
bool Quarantine::leaves_room_for(std::uint64_t needed) const {
  const std::uint64_t room = device_bytes_ / 4 * 3;
  return needed <= room && counters::get(bytes()) <= room - needed;
}

}  // namespace clleak::layer
