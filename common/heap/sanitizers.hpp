#pragma once

#include <array>

namespace clleak::heap {

// A sanitizer that exports one of these has its own allocator. It allocates in many functions
// besides malloc, and keeps what is freed, so samples would tell little of the program.
inline constexpr std::array sanitizer_symbols = {"__asan_init", "__hwasan_init", "__lsan_init",
                                                 "__msan_init", "__tsan_init"};

}  // namespace clleak::heap
