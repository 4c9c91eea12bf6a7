// The functions that the interposer passes calls on to: the C library's, or another allocator's.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "common/platform/address_range.hpp"

// Defines a function of the C or C++ library under a name of our own, which no header declares.
#define CLLEAK_INTERPOSES(symbol) __asm__(symbol) __attribute__((visibility("default")))

// Each form of `new` and `delete`, by its symbol.
// clang-format off
#define CLLEAK_OPERATORS(OPERATOR) \
  OPERATOR(NEW, _Znwm) OPERATOR(NEW, _Znam) \
  OPERATOR(NEW, _ZnwmRKSt9nothrow_t) OPERATOR(NEW, _ZnamRKSt9nothrow_t) \
  OPERATOR(NEW, _ZnwmSt11align_val_t) OPERATOR(NEW, _ZnamSt11align_val_t) \
  OPERATOR(NEW, _ZnwmSt11align_val_tRKSt9nothrow_t) OPERATOR(NEW, _ZnamSt11align_val_tRKSt9nothrow_t) \
  OPERATOR(DELETE, _ZdlPv) OPERATOR(DELETE, _ZdaPv) \
  OPERATOR(DELETE, _ZdlPvm) OPERATOR(DELETE, _ZdaPvm) \
  OPERATOR(DELETE, _ZdlPvRKSt9nothrow_t) OPERATOR(DELETE, _ZdaPvRKSt9nothrow_t) \
  OPERATOR(DELETE, _ZdlPvSt11align_val_t) OPERATOR(DELETE, _ZdaPvSt11align_val_t) \
  OPERATOR(DELETE, _ZdlPvmSt11align_val_t) OPERATOR(DELETE, _ZdaPvmSt11align_val_t) \
  OPERATOR(DELETE, _ZdlPvSt11align_val_tRKSt9nothrow_t) OPERATOR(DELETE, _ZdaPvSt11align_val_tRKSt9nothrow_t)
// clang-format on

namespace clleak::interposer {

#define CLLEAK_OPERATOR_ENUMERATOR(kind, symbol) of##symbol,
enum Operator : std::uint8_t { CLLEAK_OPERATORS(CLLEAK_OPERATOR_ENUMERATOR) operator_count };

struct Next {
  void* (*malloc)(std::size_t);
  void* (*calloc)(std::size_t, std::size_t);
  void* (*realloc)(void*, std::size_t);
  void (*free)(void*);
  void* (*memalign)(std::size_t, std::size_t);
  void* (*aligned_alloc)(std::size_t, std::size_t);
  int (*posix_memalign)(void**, std::size_t, std::size_t);
  void* (*valloc)(std::size_t);
  void* (*pvalloc)(std::size_t);
  std::size_t (*usable_size)(void*);  // null if the allocator has none of its own
  void* (*mmap)(void*, std::size_t, int, int, int, std::int64_t);
  int (*munmap)(void*, std::size_t);
  int (*mprotect)(void*, std::size_t, int);
  void* (*mremap)(void*, std::size_t, std::size_t, int, ...);
  int (*pthread_create)(void*, const void*, void* (*)(void*), void*);
  std::array<void*, operator_count> operators;
  // A sanitizer must see who has called it: LeakSanitizer excuses the dynamic linker by that.
  bool is_sanitizer;
  AddressRange allocator;  // the module that has `malloc`
};

namespace detail {
// malloc is called before any constructor has run, so none of the interposer's data may need one.
inline constinit Next found{};
inline bool has_looked = false;
void look_up_next();
}  // namespace detail

// The first call comes before the program has a second thread.
inline const Next& next() {
  if (!detail::has_looked) [[unlikely]]
    detail::look_up_next();
  return detail::found;
}

// dlsym may allocate before it has found the allocator. Such blocks are never freed.
inline constinit std::array<std::max_align_t, 256> start_up_memory{};
inline bool is_start_up_block(const void* block) {
  return AddressRange::at(&start_up_memory, sizeof start_up_memory)
      .contains(reinterpret_cast<std::uintptr_t>(block));
}

}  // namespace clleak::interposer
