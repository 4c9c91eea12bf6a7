// What a call path has to do with a finding.
#pragma once

#include <array>
#include <string_view>

#include "tools/cli/model/open_enum.hpp"

// Each role, its name in the JSON, and for the manual, which stacks have it.
// clang-format off
#define CLLEAK_ROLES(ROLE) \
  ROLE(path, "path", "every path to the site, with `stack` first; the counts add up to `count`") \
  ROLE(created, "created", \
       "the creation of the queues, or of the objects in a bad call; for `failed-call`, the two " \
       "contexts; for `blocked`, the user event; for `host-memory`, the object that has the memory; for " \
       "`crash`, the call's handles; with a `launch`, that kernel's arguments") \
  ROLE(enqueued, "enqueued", \
       "every path that put the commands there, with `stack` first; for `backlog`, each count is " \
       "that path's own peak; for `stalled`, the first path on each queue to wait for the event; " \
       "for `freed-in-use`, `blocked` and `unflushed-wait`, the command at issue; for " \
       "`host-memory`, the earlier read, or the command that needs the freed memory; for objects, the busiest commands not waited for; for " \
       "`crash` and a failed wait, those not waited for") \
  ROLE(suspect, "suspect", "the retains, or the creation, that no release accounts for") \
  ROLE(retained, "retained", "for `leak`, each path's retains of the leaked objects") \
  ROLE(released, "released", \
       "for `leak`, each path's releases; for a bad call, `open-mapping` and `host-memory`, the " \
       "last release") \
  ROLE(released_earlier, "released-earlier", \
       "for a bad call, the last release of the previous object at that address, if another path " \
       "made it") \
  ROLE(live, "live", \
       "for `out-of-memory`, what was alive then, largest first, cut short as the peak's paths " \
       "are; of each process's parts, only the first counts") \
  ROLE(failed, "failed", "for `leak` and `live-at-death`, the failed call that left them behind; " \
       "for `crash`, the one shortly before") \
  ROLE(mismatched, "mismatched", \
       "for `failed-call`, the creation of the objects that are of different contexts") \
  ROLE(holder, "holder", "for `growth` of contexts, the creation of what keeps them alive") \
  ROLE(mapped, "mapped", "for `host-memory`, the map of the released object") \
  ROLE(waited, "waited", "for `unflushed-wait`, the wait; for a `blocked` callback, other threads' waits") \
  ROLE(callback, "callback", "for `blocked`, the origin of the event whose callback waits") \
  ROLE(previous, "previous", "for a `crash` in a call with no stack, the last call that has one; for `heap-growth` with no line of the program's, the thread's last OpenCL call") \
  ROLE(allocated, "allocated", "for `driver-growth`, the place in the driver that allocated most of it") \
  ROLE(concurrent, "concurrent", "for `crash`, the calls that other threads were in")
// clang-format on

namespace clleak {

#define CLLEAK_ROLE_ENUMERATOR(id, ...) id,
enum class Role { CLLEAK_ROLES(CLLEAK_ROLE_ENUMERATOR) };

#define CLLEAK_ROLE_NAME(id, name, meaning) name,
template <>
inline constexpr auto enum_names<Role> =
    std::to_array<std::string_view>({CLLEAK_ROLES(CLLEAK_ROLE_NAME)});

}  // namespace clleak
