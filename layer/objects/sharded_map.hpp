#pragma once

#include <array>
#include <cstdint>
#include <mutex>
#include <unordered_map>

#include "common/platform/short_lock.hpp"

namespace clleak::layer {

// A map for many threads, which rarely meet on one lock if their keys differ.
template <class Value>
class ShardedMap {
 public:
  // Calls `work` under the lock, on a default value if the key is new.
  template <class Work>
  void update(std::uint64_t key, Work work) {
    Shard& shard = shard_of(key);
    const std::lock_guard lock(shard.mutex);
    work(shard.values[key]);
  }

  // Calls `work` under the lock, if the key is there.
  template <class Work>
  void visit(std::uint64_t key, Work work) {
    Shard& shard = shard_of(key);
    const std::lock_guard lock(shard.mutex);
    if (const auto found = shard.values.find(key); found != shard.values.end()) work(found->second);
  }

  // A default value if the key is not there.
  Value take(std::uint64_t key) {
    Shard& shard = shard_of(key);
    const std::lock_guard lock(shard.mutex);
    auto node = shard.values.extract(key);
    return node ? std::move(node.mapped()) : Value{};
  }

 private:
  struct alignas(64) Shard {
    Mutex mutex;
    std::unordered_map<std::uint64_t, Value> values;
  };

  Shard& shard_of(std::uint64_t key) { return shards_[key * 0x9e3779b97f4a7c15 >> 59U]; }

  std::array<Shard, 32> shards_;
};

}  // namespace clleak::layer
