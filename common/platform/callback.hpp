#pragma once

namespace clleak {

// Refers to a function object that outlives it. Unlike std::function it never allocates, so it also
// serves in a signal handler.
struct Callback {
  template <class Function>
  Callback(const Function& function)
      : call([](const void* own) { (*static_cast<const Function*>(own))(); }), data(&function) {}

  void operator()() const { call(data); }

  void (*call)(const void*);
  const void* data;
};

}  // namespace clleak
