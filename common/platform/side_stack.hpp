// The program's stack may be a fibre's, with room for little more than the driver needs. So work
// that needs much runs on a stack of the layer's own.
#pragma once

#include <cstddef>

#include "common/platform/callback.hpp"
#include "common/platform/modules.hpp"
#include "common/platform/threads.hpp"

namespace clleak {

// Memory from a pool, while this lives. It uses no lock and no malloc. Throws std::bad_alloc.
class BorrowedMemory : ScopeGuard {
 public:
  static constexpr std::size_t size = std::size_t{256} << 10;

  BorrowedMemory();
  ~BorrowedMemory();

  [[nodiscard]] std::byte* data() const { return data_; }

 private:
  static std::byte* map();
  static void unmap(std::byte* data);

  std::byte* data_ = nullptr;
};

// Signals wait meanwhile, since a garbage collector's handler would not know that stack. `work`
// may throw. It must not call the driver, the program or Python, which may check where they run.
void on_side_stack(Callback work);

// The stack that the calling thread was started with, or an empty range if that cannot be learned.
AddressRange stack_of_this_thread();

}  // namespace clleak
