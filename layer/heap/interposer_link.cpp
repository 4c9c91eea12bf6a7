#include "layer/heap/interposer_link.hpp"

#include <algorithm>
#include <cstdlib>

#include "common/heap/sanitizers.hpp"
#include "common/platform/modules.hpp"

namespace clleak::layer {
namespace {

// A malloc in front of the interposer's may hold a lock as it calls that one, and would then hang
// when the layer allocates. Behind dlmopen, the layer has a malloc of its own.
bool sees_malloc(const heap::Interposer& found) {
  if (const void* first = find_global_definition("malloc");
      first != nullptr && module_name_at(first) != module_name_at(&found))
    return false;
  const heap::Thread& thread = found.this_thread();
  const heap::Thread before = thread;
  void* (*const volatile allocate)(std::size_t) = std::malloc;  // so that it is really called
  std::free(allocate(1));
  return thread.until_sample != before.until_sample || thread.random != before.random;
}

}  // namespace

ledger::HeapState find_interposer() {
  if (std::ranges::any_of(heap::sanitizer_symbols, find_global_symbol))
    return ledger::HeapState::sanitized;
  auto* found = static_cast<heap::Interposer*>(find_global_symbol(CLLEAK_INTERPOSER_SYMBOL));
  if (found == nullptr) return ledger::HeapState::not_preloaded;
  if (!sees_malloc(*found)) return ledger::HeapState::bypassed;
  interposer = found;
  return ledger::HeapState::sampled;
}

}  // namespace clleak::layer
