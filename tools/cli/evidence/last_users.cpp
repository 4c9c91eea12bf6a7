#include "tools/cli/evidence/last_users.hpp"

#include <algorithm>

#include "tools/cli/symbols/bindings.hpp"

namespace clleak {
namespace {

using Occasion = ledger::LastUseRecord::Occasion;

// A library with no lines has one function that launches all its kernels, so its caller tells more.
Stack from_first_line(Stack use) {
  const std::size_t site = site_index(use);
  const auto has_line = [](const Frame& frame) {
    return frame.line != 0 && !frame.is_passed_over() && !is_c_library(frame.module);
  };
  const auto line = std::ranges::find_if(use, has_line);
  for (std::size_t index = site; line != use.end() && &use[index] != &*line; ++index)
    use[index].wrapper = true;
  return use;
}

bool is_another_line(const Stack& use, const Stack& creation) {
  if (use.empty() || creation.empty()) return false;
  const Frame& site = use[site_index(use)];
  // A call that lets go of Python's lock may have no frame of the program's at all.
  const bool is_programs =
      site.line != 0 || (!is_shared_library(site.module) && !is_interpreter(site.module));
  const auto made_it = [&](const Frame& frame) {
    return location_key(frame) == site_key(creation);
  };
  return !site.binding && is_programs && std::ranges::none_of(use, made_it);
}

}  // namespace

template <class StampOf>
void LastUsers::add_counted(Occasion occasion, StampOf stamp_of) {
  for (const ledger::LastUseRecord& use : audit_.snapshots[process_].last_uses) {
    if (use.occasion == occasion && use.stamp == stamp_of(use.created))
      uses_[use.created][use.used] += use.objects;
  }
}

template <class Select>
void LastUsers::add_objects(Select select) {
  for (const ledger::ObjectRecord& object : audit_.snapshots[process_].objects) {
    if (object.has_uncounted_last_use() && select(object))
      uses_[object.stack][object.last_use] += {1, object.bytes};
  }
}

LastUsers LastUsers::at_end(const Audit& audit, std::size_t process) {
  LastUsers users(audit, process);
  users.add_objects([](const ledger::ObjectRecord& object) { return object.is_referenced(); });
  return users;
}

LastUsers LastUsers::at_peak(const Audit& audit, std::size_t process) {
  const ledger::MemoryPeak& peak = audit.snapshots[process].peak;
  LastUsers users(audit, process);
  users.add_counted(Occasion::peak, [&](ledger::Index) { return peak.number; });
  users.add_objects(
      [&](const ledger::ObjectRecord& object) { return object.call_number <= peak.call_number; });
  return users;
}

LastUsers LastUsers::at_peak_of_each_stack(const Audit& audit, std::size_t process) {
  const auto peak_call = [&](ledger::Index stack) {
    return audit.snapshots[process].stacks[stack].counts.peak_call;
  };
  LastUsers users(audit, process);
  users.add_counted(Occasion::peak_of_stack, peak_call);
  users.add_objects([&](const ledger::ObjectRecord& object) {
    return object.call_number <= peak_call(object.stack);
  });
  return users;
}

LastUsers LastUsers::at_failure(const Audit& audit, std::size_t process, std::uint32_t moment) {
  LastUsers users(audit, process);
  users.add_counted(Occasion::failure, [&](ledger::Index) { return moment; });
  return users;
}

std::vector<LastUse> LastUsers::of(ledger::Index created, std::uint64_t bytes) const {
  // Each costs a symbol lookup, so a process or a share that is too small to be shown has none.
  constexpr std::uint64_t least_peak = 1 << 20;
  const auto found = uses_.find(created);
  if (created == 0 || found == uses_.end() || audit_.snapshots[process_].peak.bytes < least_peak)
    return {};
  std::uint64_t total = 0;
  std::vector<LastUse> each;
  for (const auto& [used, objects] : found->second) {
    total += objects.bytes;
    if (objects.bytes < bytes / 16) continue;
    const Stack stack = from_first_line(audit_.stack(process_, used));
    if (!is_another_line(stack, audit_.stack(process_, created))) continue;
    each.push_back({objects.count, objects.bytes,
                    shortened(stack, static_cast<std::size_t>(audit_.options.num_callers))});
  }
  std::vector<LastUse> uses;
  if (total <= bytes) add_last_uses(uses, each);
  return uses;
}

}  // namespace clleak
