#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace clleak {

struct Kind {
  std::string_view name;
  std::string_view meaning;
  bool varies;  // its figures differ a little between equal runs
};

// Within a severity, the report keeps this order.
inline constexpr std::array finding_kinds = {
    Kind{"over-release", "An object was released more often than it was owned.", false},
    Kind{"use-after-release", "A released handle was used.", false},
    Kind{"wrong-type", "A handle of another type was passed.", false},
    Kind{"freed-in-use", "Memory was freed while a command still needed it.", false},
    Kind{"leak", "An object was never released.", false},
    Kind{"open-mapping", "Memory was mapped and never unmapped.", false},
    Kind{"backlog", "Unfinished work grew with no sign of a bound.", true},
    Kind{"stalled", "Commands wait for a user event that was never set.", false},
    Kind{"growth", "Live objects rose all through the run.", false},
    Kind{"live-at-death", "An object was held when the process died.", true},
    Kind{"unfinished-at-exit", "The process ended with commands in flight.", true},
    Kind{"driver-growth", "Memory rose while objects and commands were flat.", true},
    Kind{"driver-held", "The driver never destroyed released memory.", false},
    Kind{"churn", "A large allocation was made again and again.", false},
    Kind{"unsynchronised", "A long run of commands had no wait.", true},
    Kind{"null-handle", "A null handle was passed where an object is needed.", false},
    Kind{"late-call", "OpenCL was called while the process was exiting.", false},
};

// The number of kinds, for one from a later release.
constexpr std::size_t place_of_kind(std::string_view name) {
  return static_cast<std::size_t>(std::ranges::find(finding_kinds, name, &Kind::name) -
                                  finding_kinds.begin());
}

}  // namespace clleak
