// The labels of a report's rows. Every row of every kind has one of these, so that a reader learns
// them once. Before adding one, try saying it in the row's own words.
#pragma once

#include <array>
#include <string_view>

#include "tools/cli/model/open_enum.hpp"

// A finding's rows come in this order. Those for fix, cause, effect and caveat are whole sentences,
// unless they name a call; the others give bare facts.
// clang-format off
#define CLLEAK_LABELS(LABEL) \
  LABEL(where,   "the line to change, and its source text") \
  LABEL(fix,     "what to change") \
  LABEL(cause,   "why it happened, as far as clleak can tell") \
  LABEL(effect,  "what follows from it") \
  LABEL(memory,  "sizes, and what had the memory") \
  LABEL(work,    "the commands that are involved") \
  LABEL(trend,   "whether it went on as the program ran, and how fast") \
  LABEL(call,    "the OpenCL function, its kernel, the serials of leaks, and any wrappers on the way to it") \
  LABEL(callers, "the functions that led to that line, nearest first; `4x` is the count on one call path") \
  LABEL(history, "other calls on the same objects, such as their creation, and the test that made them") \
  LABEL(process, "which processes have it, and their commands, if there are several") \
  LABEL(caveat,  "what clleak cannot tell, and what the title's figures leave out") \
  LABEL(peak,    "for a process: the most memory that it had at once, and the lines that held it") \
  LABEL(changed, "for a running process: what each line has gained since an earlier report")
// clang-format on

namespace clleak {

#define CLLEAK_LABEL_ENUMERATOR(id, meaning) id,
enum class Label { CLLEAK_LABELS(CLLEAK_LABEL_ENUMERATOR) };

#define CLLEAK_LABEL_NAME(id, meaning) #id,
template <>
inline constexpr auto enum_names<Label> =
    std::to_array<std::string_view>({CLLEAK_LABELS(CLLEAK_LABEL_NAME)});

}  // namespace clleak
