// The objects that a process still referenced when it ended, grouped by call site.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <set>
#include <vector>

#include "tools/cli/findings/audit.hpp"

namespace clleak {

// When some objects of one process were created.
struct CreationSpan {
  std::uint64_t count = 0;
  std::uint64_t first_tick = UINT64_MAX;
  std::uint64_t last_tick = 0;
  std::uint32_t first_time = UINT32_MAX;
  std::uint32_t last_time = 0;

  void add(const CreationSpan& other);
};

// What is held of the objects that one stack of one process created, for one kernel if any.
struct HeldFromStack {
  std::size_t process = 0;
  ledger::Index stack = 0;
  ledger::Index kernel_name = 0;
  CreationSpan span;
  std::uint64_t bytes = 0;
  std::uint64_t references = 0;
  bool retained = false;
  std::set<ledger::Index> names;
  std::vector<ledger::Index> keeps_alive;
};

struct HeldFromSite {
  ledger::ObjectType type{};
  std::vector<HeldFromStack> stacks;
};

// For the processes that ended in one of those ways, less what has been accepted for that kind of
// finding.
std::vector<HeldFromSite> held_objects(const Audit& audit, const std::string& kind,
                                       std::initializer_list<Ending> endings);

// A finding that says what, how much and where. The caller gives it its kind and its words.
Finding describe_held(const Audit& audit, const HeldFromSite& site);

}  // namespace clleak
