#include "common/platform/short_lock.hpp"

#include <mutex>
#include <thread>
#include <vector>

#include "tests/support/catch.hpp"

TEST_CASE("a short lock excludes, whether its owners spin or sleep", "[threads]") {
  clleak::ShortLock mutex;
  int count = 0;
  {
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        for (int i = 0; i < 20'000; ++i) {
          const std::lock_guard lock(mutex);
          const int before = count;
          if (i % 100 == 0) {
            mutex.stop_spinning();
            std::this_thread::yield();
          }
          count = before + 1;
        }
      });
    }
  }
  CHECK(count == 80'000);
}
