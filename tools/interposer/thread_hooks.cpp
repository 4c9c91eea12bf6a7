// pthread_create: a thread that the driver starts is the driver's.
#include "tools/interposer/events.hpp"

namespace clleak::interposer {
namespace {

struct Start {
  void* (*function)(void*);
  void* argument;
};

// It ends in a jump, and so leaves no frame on the thread's stack.
void* start_drivers_thread(void* packed) {
  const Start start = *static_cast<Start*>(packed);
  in_allocator([&](const Next& own) { own.free(packed); });
  this_thread.running = heap::Running::driver;
  return start.function(start.argument);
}

}  // namespace

int on_pthread_create(void* thread, const void* attributes, void* (*function)(void*),
                      void* argument) CLLEAK_INTERPOSES("pthread_create");
int on_pthread_create(void* thread, const void* attributes, void* (*function)(void*),
                      void* argument) {
  void* packed = this_thread.running == heap::Running::driver
                     ? in_allocator([](const Next& own) { return own.malloc(sizeof(Start)); })
                     : nullptr;
  if (packed == nullptr) return next().pthread_create(thread, attributes, function, argument);
  *static_cast<Start*>(packed) = {function, argument};
  const int error = next().pthread_create(thread, attributes, start_drivers_thread, packed);
  if (error != 0) in_allocator([&](const Next& own) { own.free(packed); });
  return error;
}

}  // namespace clleak::interposer
