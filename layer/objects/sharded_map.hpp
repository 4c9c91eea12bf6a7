#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>

#include "common/platform/short_lock.hpp"

namespace clleak::layer {

// A map for many threads, which rarely meet on one lock if their keys differ.
template <class Value>
class ShardedMap {
 public:
  using Values = std::unordered_map<std::uint64_t, Value>;

  // The part of the map that the key belongs in.
  Locked<Values> shard_of(std::uint64_t key) {
    Shard& shard = shards_[key * 0x9e3779b97f4a7c15 >> 59U];
    return {shard.mutex, shard.values};
  }

 private:
  struct alignas(64) Shard {
    ShortLock mutex;
    Values values;
  };

  std::array<Shard, 32> shards_;
};

}  // namespace clleak::layer
