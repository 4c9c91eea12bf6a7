#include "tools/cli/evidence/last_arguments.hpp"

#include <algorithm>
#include <map>

namespace clleak {

std::vector<KeptArgument> arguments_kept_by_kernels(const Snapshot& snapshot) {
  if (snapshot.last_arguments.empty()) return {};
  std::map<std::uint64_t, KeptArgument> by_call_number;
  for (const ledger::LastArgument& record : snapshot.last_arguments) {
    KeptArgument& argument = by_call_number[record.call_number];
    argument.created = record.created;
    argument.object = {snapshot.stacks[record.created].counts.type, 1, record.bytes};
    argument.argument_sets.insert(record.argument_set);
  }
  // An object that still has a record is referenced, or kept by another object.
  for (const ledger::ObjectRecord& object : snapshot.objects)
    by_call_number.erase(object.call_number);

  std::vector<KeptArgument> kept;
  std::map<ledger::Index, std::uint64_t> by_stack;
  for (auto& [call_number, argument] : by_call_number) {
    if (++by_stack[argument.created] <=
        snapshot.stacks[argument.created].counts.undestroyed().count)
      kept.push_back(std::move(argument));
  }
  return kept;
}

void add_kept_arguments(const std::vector<KeptArgument>& arguments,
                        const std::set<ledger::Index>& argument_sets, std::size_t process,
                        std::vector<KeptAlive>& kept) {
  // Each is a group of its own, with a number that no group of records can have.
  std::uint64_t group = ledger::ObjectRecord::capacity;
  for (const KeptArgument& argument : arguments) {
    ++group;
    const auto has_it = [&](ledger::Index set) { return argument_sets.contains(set); };
    if (std::ranges::any_of(argument.argument_sets, has_it))
      kept.push_back({process, group, {}, argument.object});
  }
}

}  // namespace clleak
