// What the dynamic linker calls.
#include "layer/process/process.hpp"

namespace clleak::layer {
namespace {

__attribute__((destructor)) void on_library_exit() { schedule_last_exit_hook(); }

}  // namespace
}  // namespace clleak::layer
