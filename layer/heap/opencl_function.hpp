// How often this process has called one OpenCL function, under --heap.
#pragma once

#include <atomic>
#include <cstdint>

namespace clleak::layer {

class OpenClFunction {
 public:
  explicit constexpr OpenClFunction(const char* function) : name(function) {}

  void count_call() {
    if (calls_.fetch_add(1, std::memory_order_relaxed) == 0) next_called_ = called.exchange(this);
  }
  [[nodiscard]] std::uint64_t calls() const { return calls_; }

  // A forked child's samples start from nothing, and so must the calls that they are divided by.
  static void forget_all_calls() {
    for (OpenClFunction* function = called.exchange(nullptr); function != nullptr;
         function = function->next_called_.exchange(nullptr))
      function->calls_ = 0;
  }

  const char* const name;

 private:
  static inline std::atomic<OpenClFunction*> called = nullptr;  // a list of those with any calls
  std::atomic<OpenClFunction*> next_called_ = nullptr;
  std::atomic<std::uint64_t> calls_ = 0;
};

}  // namespace clleak::layer
