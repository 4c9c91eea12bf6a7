// One process's ledger, copied and checked: every index in it is in range.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "clleak/shared/ledger_layout.hpp"
#include "tools/cli/report/report.hpp"

namespace clleak {

struct Module {
  std::string path;
  std::string build_id;

  bool operator==(const Module&) const = default;
};

struct RawStack {
  std::string call;
  std::vector<ledger::FrameRecord> frames;
  std::uint64_t objects = 0;
  std::uint64_t commands = 0;
};

struct QueueSnapshot {
  ledger::QueueRecord record{};
  std::vector<ledger::EnqueueSiteRecord> sites;
};

struct Snapshot {
  Process process;
  std::string missing_ledger;  // why nothing could be read, as a sentence

  std::uint64_t started = 0;
  std::uint64_t ticks = 0;
  bool audited = false;  // it created a context, or objects in the one that it inherited
  std::array<std::uint64_t, ledger::loss_count> lost{};

  std::vector<Module> modules;
  std::vector<RawStack> stacks;
  std::vector<ledger::ObjectRecord> objects;  // by index; zeroed where not in use
  std::vector<QueueSnapshot> queues;
  std::map<ledger::Index, std::string> kernel_names;
};

// Whether the object is the program's to release.
inline bool is_held(const ledger::ObjectRecord& object) {
  return object.references > 0 && object.adopted == 0;
}

}  // namespace clleak
