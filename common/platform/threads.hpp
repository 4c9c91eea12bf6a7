// Scope guards that keep the layer's own work from showing in the calling thread.
#pragma once

#include <pthread.h>

#include <cerrno>
#include <csignal>

namespace clleak {

class ScopeGuard {
 public:
  ScopeGuard(const ScopeGuard&) = delete;
  ScopeGuard& operator=(const ScopeGuard&) = delete;

 protected:
  ScopeGuard() = default;
  ~ScopeGuard() = default;
};

class KeepErrno : ScopeGuard {
 public:
  KeepErrno() = default;
  ~KeepErrno() { errno = saved_; }

 private:
  int saved_ = errno;
};

// open, read, write and close are cancellation points; the OpenCL call around them may not be.
class NoCancellation : ScopeGuard {
 public:
  NoCancellation() { ::pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &saved_); }
  ~NoCancellation() { ::pthread_setcancelstate(saved_, nullptr); }

 private:
  int saved_ = 0;
};

class NoSignals : ScopeGuard {
 public:
  NoSignals() {
    sigset_t all;
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_SETMASK, &all, &saved_);
  }
  ~NoSignals() { ::pthread_sigmask(SIG_SETMASK, &saved_, nullptr); }

 private:
  sigset_t saved_{};
};

}  // namespace clleak
