#include "own_heap.hpp"

#include <deque>
#include <thread>
#include <vector>

#include "script.hpp"

namespace fake {

void lose(std::size_t bytes) {
  static auto& lost = *new std::deque<std::vector<char>>;
  if (bytes != 0 && (script().leaks_until == 0 || lost.size() < script().leaks_until))
    lost.emplace_back(bytes, 1);
}

void lose_on_own_thread(std::size_t bytes) {
  if (bytes != 0) std::thread(lose, bytes).join();
}

}  // namespace fake
