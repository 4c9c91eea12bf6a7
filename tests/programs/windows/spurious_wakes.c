// On Windows, GCC 12's std::latch and std::barrier can miss the notification that ends their wait.
// A condition variable may wake for no reason, so this one does, and they look again.
#include <pthread.h>

int wait_briefly(pthread_cond_t* condition,
                 pthread_mutex_t* mutex) __asm__("__wrap_pthread_cond_wait");
int wait_briefly(pthread_cond_t* condition, pthread_mutex_t* mutex) {
  const struct timespec moment = {0, 20000000};
  pthread_cond_timedwait_relative_np(condition, mutex, &moment);
  return 0;
}
