// malloc and its family, `new` and `delete`.
#include <algorithm>
#include <cstring>

#include "tools/interposer/events.hpp"

namespace clleak::interposer {

void* on_malloc(std::size_t bytes) CLLEAK_INTERPOSES("malloc");
void* on_malloc(std::size_t bytes) {
  if (next().is_sanitizer) return next().malloc(bytes);
  void* block = in_allocator([&](const Next& own) { return own.malloc(bytes); });
  return after_allocation(CLLEAK_CALLER("malloc"), block, bytes);
}

void* on_calloc(std::size_t count, std::size_t each) CLLEAK_INTERPOSES("calloc");
void* on_calloc(std::size_t count, std::size_t each) {
  if (next().is_sanitizer) return next().calloc(count, each);
  void* block = in_allocator([&](const Next& own) { return own.calloc(count, each); });
  return after_allocation(CLLEAK_CALLER("calloc"), block, count * each);
}

// It counts as a free even if the block stays where it is, which is only luck.
void* on_realloc(void* old, std::size_t bytes) CLLEAK_INTERPOSES("realloc");
void* on_realloc(void* old, std::size_t bytes) {
  if (is_start_up_block(old)) [[unlikely]] {
    const auto left = reinterpret_cast<std::uintptr_t>(start_up_memory.end()) -
                      reinterpret_cast<std::uintptr_t>(old);
    void* block = on_malloc(bytes);
    return block != nullptr ? std::memmove(block, old, std::min(bytes, left)) : nullptr;
  }
  if (next().is_sanitizer) return next().realloc(old, bytes);
  before_free(CLLEAK_CALLER("realloc"), old);
  void* block = in_allocator([&](const Next& own) { return own.realloc(old, bytes); });
  return after_allocation(CLLEAK_CALLER("realloc"), block, bytes);
}

void on_free(void* block) CLLEAK_INTERPOSES("free");
void on_free(void* block) {
  if (block == nullptr || is_start_up_block(block)) return;
  if (next().is_sanitizer) return next().free(block);
  before_free(CLLEAK_CALLER("free"), block);
  in_allocator([&](const Next& own) { own.free(block); });
}

void* on_memalign(std::size_t alignment, std::size_t bytes) CLLEAK_INTERPOSES("memalign");
void* on_memalign(std::size_t alignment, std::size_t bytes) {
  void* block = in_allocator([&](const Next& own) { return own.memalign(alignment, bytes); });
  return after_allocation(CLLEAK_CALLER("memalign"), block, bytes);
}

void* on_aligned_alloc(std::size_t alignment, std::size_t bytes) CLLEAK_INTERPOSES("aligned_alloc");
void* on_aligned_alloc(std::size_t alignment, std::size_t bytes) {
  void* block = in_allocator([&](const Next& own) { return own.aligned_alloc(alignment, bytes); });
  return after_allocation(CLLEAK_CALLER("aligned_alloc"), block, bytes);
}

int on_posix_memalign(void** block, std::size_t alignment, std::size_t bytes)
    CLLEAK_INTERPOSES("posix_memalign");
int on_posix_memalign(void** block, std::size_t alignment, std::size_t bytes) {
  const int error =
      in_allocator([&](const Next& own) { return own.posix_memalign(block, alignment, bytes); });
  if (error == 0) after_allocation(CLLEAK_CALLER("posix_memalign"), *block, bytes);
  return error;
}

void* on_valloc(std::size_t bytes) CLLEAK_INTERPOSES("valloc");
void* on_valloc(std::size_t bytes) {
  void* block = in_allocator([&](const Next& own) { return own.valloc(bytes); });
  return after_allocation(CLLEAK_CALLER("valloc"), block, bytes);
}

void* on_pvalloc(std::size_t bytes) CLLEAK_INTERPOSES("pvalloc");
void* on_pvalloc(std::size_t bytes) {
  void* block = in_allocator([&](const Next& own) { return own.pvalloc(bytes); });
  return after_allocation(CLLEAK_CALLER("pvalloc"), block, bytes);
}

// The C++ library's operators call malloc and free, and are seen there. Those of jemalloc and
// tcmalloc do not. Every form takes at most three words, in registers, so one signature serves all.
// An exception may pass through `new`, so the thread is not marked as busy.
using Word = std::uintptr_t;

#define CLLEAK_DEFINE_NEW(symbol)                                                                  \
  void* on##symbol(std::size_t bytes, Word second, Word third) CLLEAK_INTERPOSES(#symbol);         \
  void* on##symbol(std::size_t bytes, Word second, Word third) {                                   \
    auto* const own = reinterpret_cast<decltype(&on##symbol)>(next().operators[of##symbol]);       \
    if (!next().allocator.contains(reinterpret_cast<Word>(own))) return own(bytes, second, third); \
    return after_allocation(CLLEAK_CALLER("new"), own(bytes, second, third), bytes);               \
  }
#define CLLEAK_DEFINE_DELETE(symbol)                                                         \
  void on##symbol(void* block, Word second, Word third) CLLEAK_INTERPOSES(#symbol);          \
  void on##symbol(void* block, Word second, Word third) {                                    \
    auto* const own = reinterpret_cast<decltype(&on##symbol)>(next().operators[of##symbol]); \
    if (next().allocator.contains(reinterpret_cast<Word>(own)))                              \
      before_free(CLLEAK_CALLER("delete"), block);                                           \
    own(block, second, third);                                                               \
  }
#define CLLEAK_DEFINE_OPERATOR(kind, symbol) CLLEAK_DEFINE_##kind(symbol)
CLLEAK_OPERATORS(CLLEAK_DEFINE_OPERATOR)

}  // namespace clleak::interposer
