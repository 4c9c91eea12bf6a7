// Which functions the compiler merges. A usual call passes through dozens of small functions, and
// merging them saves a fifth of its instructions.
//
// GCC keeps a const local object in memory, even if all its uses are inlined. So on a hot path,
// some that never change are not marked const.
#pragma once

// All that it calls is inlined into it, except for side paths and rare paths.
#define CLLEAK_HOT_PATH __attribute__((hot, flatten))
// It is inlined into each caller. In so large a unit, the compiler would otherwise stop short. GCC
// does not flatten through such a function, so it suits only those that call little.
#define CLLEAK_ALWAYS_INLINE __attribute__((always_inline)) inline
// A hot path calls it only in some programs, or for one call in many.
#define CLLEAK_SIDE_PATH __attribute__((noinline))
// A hot path calls it only on a fault, or a few hundred times in a run.
#define CLLEAK_RARE_PATH __attribute__((noinline, cold))
