#include "tally.hpp"

#include <cstdio>

#include "script.hpp"

namespace fake {
namespace {

__attribute__((destructor)) void print_tally() {
  if (script().tally == 0) return;
  const Tally& all = tally();
  std::printf(R"({"events": %zu, "event_retains": %zu, "callbacks": %zu, "queries": %zu, )"
              R"("implied_flushes": %zu, "peak_bytes": %zu})"
              "\n",
              all.events, all.event_retains, all.callbacks, all.queries, all.implied_flushes,
              all.peak_bytes);
}

}  // namespace

Tally& tally() {
  static Tally only;
  return only;
}

}  // namespace fake
