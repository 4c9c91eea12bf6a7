// Every argument of OpenCL is an integer or a pointer, and a function ignores any beyond its own.
// So one signature can pass on any call.
#pragma once

#include <CL/cl_icd.h>

#include <array>
#include <cstdint>

namespace mock {

using Word = std::uintptr_t;
using Arguments = std::array<Word, 14>;  // as many as clEnqueueReadBufferRect has
using Slots = std::array<Word, sizeof(cl_icd_dispatch) / sizeof(Word)>;

#define ANY_PARAMETERS                                                                            \
  Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j, Word k, Word l, \
      Word m, Word n
#define ANY_ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l, m, n
#define SLOT_OF(name) (offsetof(cl_icd_dispatch, name) / sizeof(mock::Word))

using AnyFunction = Word(ANY_PARAMETERS);

}  // namespace mock
