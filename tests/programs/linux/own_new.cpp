// A plug-in with a `new` of its own.
#include <cstdio>
#include <cstdlib>

namespace {
bool has_been_called = false;
}

void* operator new(std::size_t bytes) {
  has_been_called = true;
  return std::malloc(bytes);
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t /*bytes*/) noexcept { std::free(block); }

extern "C" void run() {
  static const int* const kept = new int;
  std::puts(kept != nullptr && has_been_called ? "its own new" : "another new");
}
