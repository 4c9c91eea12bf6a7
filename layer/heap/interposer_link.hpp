// The layer's side of the interposer.
#pragma once

#include <utility>

#include "common/heap/interposer.hpp"
#include "common/ledger/layout.hpp"
#include "common/platform/threads.hpp"

namespace clleak::layer {

// Null unless --heap was given, and the interposer sees the process's allocations.
inline heap::Interposer* interposer = nullptr;

// Sets that, and says why if it stays null. Call it once, and only under --heap.
ledger::HeapState find_interposer();

// Keeps the interposer from following what the calling thread allocates, while it lives.
class OwnAllocations {
 public:
  explicit OwnAllocations(heap::Thread& thread) : thread_(thread) { thread.is_busy = true; }
  ~OwnAllocations() { thread_.is_busy = was_busy_; }

 private:
  heap::Thread& thread_;
  bool was_busy_ = thread_.is_busy;
};

// Says whose code the calling thread runs, while it lives. With no interposer it does nothing.
class RunningScope {
 public:
  explicit RunningScope(heap::Running running, void* call = nullptr)
      : thread_(interposer != nullptr ? &interposer->this_thread() : nullptr) {
    if (thread_ == nullptr) return;
    outer_ = std::exchange(thread_->running, running);
    outer_call_ = std::exchange(thread_->call, call);
  }
  ~RunningScope() {
    if (thread_ == nullptr) return;
    thread_->running = outer_;
    thread_->call = outer_call_;
  }

 private:
  heap::Thread* thread_;
  heap::Running outer_{};
  void* outer_call_ = nullptr;
};

}  // namespace clleak::layer
