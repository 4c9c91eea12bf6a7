#pragma once

#include <CL/cl.h>

#include <cstdio>
#include <cstdlib>

namespace generator {

// A program that cannot go on as planned would be compared with the wrong answer, so it ends.
inline void expect(bool condition, const char* what, const char* file = __builtin_FILE(),
                   int line = __builtin_LINE()) {
  if (condition) return;
  static_cast<void>(std::fprintf(stderr, "%s:%d: the generator expected %s\n", file, line, what));
  std::_Exit(3);
}

inline void ok(cl_int status, const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  expect(status == CL_SUCCESS, "CL_SUCCESS", file, line);
}

template <class Object>
Object* made(Object* object, const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  expect(object != nullptr, "an object", file, line);
  return object;
}

}  // namespace generator
