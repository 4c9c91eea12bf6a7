#include "tools/interposer/next.hpp"

#include <algorithm>
#include <cerrno>
#include <utility>

#include "common/heap/sanitizers.hpp"
#include "common/platform/interposing.hpp"

namespace clleak::interposer {
namespace {

void* allocate_at_start_up(std::size_t bytes) {
  static std::size_t used = 0;
  const std::size_t units = bytes / sizeof(std::max_align_t) + 1;
  if (units > start_up_memory.size() - used) return nullptr;
  return &start_up_memory[std::exchange(used, used + units)];
}

template <class Function>
void bind(Function& function, const char* name) {
  function = reinterpret_cast<Function>(find_next_symbol(name));
}

// In a C program such as Python, a plug-in brings the C++ library along, or has a `new` of its own.
// It must get that one, which cannot be found from here.
void bind_operator(void*& function, const char* name, bool has_cxx) {
  if (has_cxx) bind(function, name);
  if (function == nullptr) withdraw_export(name);
}

}  // namespace

void detail::look_up_next() {
  const int error = errno;
  has_looked = true;
  found.malloc = allocate_at_start_up;
  found.calloc = [](std::size_t count, std::size_t each) {
    return allocate_at_start_up(count * each);
  };
  // No block may come from the allocator before it can go back there.
  bind(found.free, "free");
  bind(found.realloc, "realloc");
  bind(found.mmap, "mmap");
  bind(found.munmap, "munmap");
  bind(found.mprotect, "mprotect");
  bind(found.mremap, "mremap");
  bind(found.memalign, "memalign");
  bind(found.aligned_alloc, "aligned_alloc");
  bind(found.posix_memalign, "posix_memalign");
  bind(found.valloc, "valloc");
  bind(found.pvalloc, "pvalloc");
  bind(found.pthread_create, "pthread_create");
  found.allocator = module_around(find_next_symbol("malloc"));
  bind(found.malloc, "malloc");
  bind(found.calloc, "calloc");
  bind(found.usable_size, "malloc_usable_size");
  if (!found.allocator.contains(reinterpret_cast<std::uintptr_t>(found.usable_size)))
    found.usable_size = nullptr;
  found.is_sanitizer = !found.allocator.contains(reinterpret_cast<std::uintptr_t>(
                           find_next_symbol("gnu_get_libc_version"))) &&
                       std::ranges::any_of(heap::sanitizer_symbols, is_named_elsewhere);
  const bool has_cxx = is_named_elsewhere("_Znwm");
#define CLLEAK_BIND_OPERATOR(kind, symbol) \
  bind_operator(found.operators[of##symbol], #symbol, has_cxx);
  CLLEAK_OPERATORS(CLLEAK_BIND_OPERATOR)
  errno = error;
}

}  // namespace clleak::interposer
