#pragma once

#include <algorithm>
#include <cstddef>
#include <mutex>

namespace generator {

// The program's own account of its peak. A thread keeps the lock that it gets here until its call
// has returned, so that clleak sees the changes in the same order, however the threads interleave.
class Peak {
 public:
  [[nodiscard]] std::unique_lock<std::mutex> add(std::size_t bytes) {
    std::unique_lock lock(mutex_);
    live_ += bytes;
    highest_ = std::max(highest_, live_);
    return lock;
  }

  [[nodiscard]] std::unique_lock<std::mutex> remove(std::size_t bytes) {
    std::unique_lock lock(mutex_);
    live_ -= bytes;
    return lock;
  }

  // Once the other threads have ended.
  [[nodiscard]] std::size_t bytes() const { return highest_; }

 private:
  std::mutex mutex_;
  std::size_t live_ = 0;
  std::size_t highest_ = 0;
};

}  // namespace generator
