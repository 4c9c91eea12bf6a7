// Which functions the compiler merges. A usual call passes through dozens of small functions, and
// merging them saves a fifth of its instructions.
#pragma once

// All that it calls is inlined into it, except for the two kinds below.
#define CLLEAK_HOT_PATH __attribute__((hot, flatten))
// A hot path calls it only in some programs, or for one call in many.
#define CLLEAK_SIDE_PATH __attribute__((noinline))
// A hot path calls it only on a fault, or a few hundred times in a run.
#define CLLEAK_RARE_PATH __attribute__((noinline, cold))
