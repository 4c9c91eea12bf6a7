#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <deque>

#include "common/platform/short_lock.hpp"

namespace clleak::layer {

inline std::uint64_t mix(std::uint64_t hash, std::uint64_t word) {
  constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  return (hash ^ (hash >> 32U) ^ word) * golden_ratio;
}

// A hash table whose values never change or go, so that finding one takes no lock. A newer value
// hides an older one.
template <class Value, unsigned bucket_bits>
class GrowingTable {
 public:
  template <class Matches>
  const Value* find(std::uint64_t hash, Matches matches) const {
    const Node* node = buckets_[hash >> (64 - bucket_bits)].load(std::memory_order_acquire);
    while (node != nullptr && !matches(node->value)) node = node->next;
    return node != nullptr ? &node->value : nullptr;
  }

  const Value& add(std::uint64_t hash, Value value) {
    const std::lock_guard lock(mutex_);
    std::atomic<const Node*>& head = buckets_[hash >> (64 - bucket_bits)];
    head = &nodes_.emplace_back(Node{head, std::move(value)});
    return nodes_.back().value;
  }

 private:
  struct Node {
    const Node* next;
    Value value;
  };

  std::array<std::atomic<const Node*>, std::size_t{1} << bucket_bits> buckets_{};
  Mutex mutex_;
  std::deque<Node> nodes_;
};

}  // namespace clleak::layer
