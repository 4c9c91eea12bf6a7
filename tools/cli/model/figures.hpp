// The named numbers of findings. docs/report-format.md says what each means.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>

#include "tools/cli/model/open_enum.hpp"

// Each figure, and how it is combined when the parts of a finding are added up. A figure that says
// yes or no is 1 or 0.
// clang-format off
#define CLLEAK_FIGURES(FIGURE) \
  FIGURE(abandoned,               sum) \
  FIGURE(aborted,                 sum) \
  FIGURE(blocked,                 of_largest_part) \
  FIGURE(burst_enqueued,          of_largest_part) \
  FIGURE(burst_finished,          of_largest_part) \
  FIGURE(burst_nanoseconds,       of_largest_part) \
  FIGURE(bytes_are_unknown,       maximum) \
  FIGURE(cached,                  maximum) \
  FIGURE(calls,                   sum) \
  FIGURE(chain_is_cut,            maximum) \
  FIGURE(commands,                sum) \
  FIGURE(context_released,        maximum) \
  FIGURE(contexts,                sum) \
  FIGURE(created,                 sum) \
  FIGURE(depth,                   sum) \
  FIGURE(device_memory,           of_largest_part) \
  FIGURE(end_is_unknown,          maximum) \
  FIGURE(ended,                   maximum) \
  FIGURE(enqueued,                sum) \
  FIGURE(enqueued_per_second,     of_largest_part) \
  FIGURE(event_released,          maximum) \
  FIGURE(exited,                  maximum) \
  FIGURE(explained,               sum) \
  FIGURE(finished_per_second,     of_largest_part) \
  FIGURE(first,                   maximum) \
  FIGURE(flushed_before_peak,     of_largest_part) \
  FIGURE(flushes,                 sum) \
  FIGURE(gates,                   sum) \
  FIGURE(held_bytes,              of_largest_part) \
  FIGURE(index,                   of_largest_part) \
  FIGURE(largest_allocation,      of_largest_part) \
  FIGURE(largest_granted,         maximum) \
  FIGURE(leads,                   maximum) \
  FIGURE(leak_sanitizer,          maximum) \
  FIGURE(limit,                   of_largest_part) \
  FIGURE(live,                    sum) \
  FIGURE(live_bytes,              of_largest_part) \
  FIGURE(live_kernels,            maximum) \
  FIGURE(loader_shut_down,        maximum) \
  FIGURE(memory_after,            of_largest_part) \
  FIGURE(memory_at_peak,          of_largest_part) \
  FIGURE(memory_before,           of_largest_part) \
  FIGURE(memory_each,             maximum) \
  FIGURE(microseconds_since_wait, of_largest_part) \
  FIGURE(most_builds,             maximum) \
  FIGURE(nanoseconds,             sum) \
  FIGURE(peak,                    sum) \
  FIGURE(peak_bytes,              maximum) \
  FIGURE(peak_depth,              maximum) \
  FIGURE(per_hour,                of_largest_part) \
  FIGURE(pooled,                  maximum) \
  FIGURE(proven,                  sum) \
  FIGURE(proven_bytes,            sum) \
  FIGURE(proven_depth,            sum) \
  FIGURE(queues,                  sum) \
  FIGURE(rate_commands,           of_largest_part) \
  FIGURE(rate_objects,            of_largest_part) \
  FIGURE(references,              sum) \
  FIGURE(requested_bytes,         of_largest_part) \
  FIGURE(results,                 sum) \
  FIGURE(rise,                    sum) \
  FIGURE(rose_from,               of_largest_part) \
  FIGURE(rose_until,              of_largest_part) \
  FIGURE(spread_is_unknown,       maximum) \
  FIGURE(survived,                of_largest_part) \
  FIGURE(too_many_paths,          maximum) \
  FIGURE(transfer_bytes,          sum) \
  FIGURE(unflushed_bytes,         maximum) \
  FIGURE(unwaited,                maximum) \
  FIGURE(waited_before_peak,      of_largest_part) \
  FIGURE(waited_nanoseconds,      maximum) \
  FIGURE(waits,                   sum) \
  FIGURE(waits_for_user_event,    maximum)
// clang-format on

namespace clleak {

#define CLLEAK_FIGURE_ENUMERATOR(id, rule) id,
enum class Figure { CLLEAK_FIGURES(CLLEAK_FIGURE_ENUMERATOR) };

#define CLLEAK_FIGURE_NAME(id, rule) #id,
template <>
inline constexpr auto enum_names<Figure> =
    std::to_array<std::string_view>({CLLEAK_FIGURES(CLLEAK_FIGURE_NAME)});

enum class Combine { sum, maximum, of_largest_part };

inline std::uint64_t combined(Combine rule, std::uint64_t so_far, std::uint64_t more) {
  if (rule == Combine::of_largest_part) return so_far;
  return rule == Combine::sum ? so_far + more : std::max(so_far, more);
}

#define CLLEAK_FIGURE_RULE(id, rule) Combine::rule,
inline Combine how_to_combine(const OpenEnum<Figure>& figure) {
  constexpr std::array rules = {CLLEAK_FIGURES(CLLEAK_FIGURE_RULE)};
  return figure.known() ? rules.at(static_cast<std::size_t>(*figure.known()))
                        : Combine::of_largest_part;
}

using Figures = std::map<OpenEnum<Figure>, std::uint64_t>;

}  // namespace clleak
