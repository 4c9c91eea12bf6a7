#include "tools/cli/evidence/referenced_objects.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "tools/cli/evidence/error_paths.hpp"
#include "tools/cli/evidence/failed_calls.hpp"
#include "tools/cli/evidence/kept_alive.hpp"
#include "tools/cli/evidence/last_arguments.hpp"
#include "tools/cli/evidence/last_users.hpp"
#include "tools/cli/evidence/samples.hpp"
#include "tools/cli/evidence/suspects.hpp"
#include "tools/cli/evidence/test_runners.hpp"
#include "tools/cli/evidence/unwaited_users.hpp"

namespace clleak {
namespace {

// The commands of one queue that were the last to use some objects.
struct LastCommands {
  std::uint64_t objects = 0;
  std::uint64_t in_use = 0;  // of those: the command is not known to have ended
  Interval numbers;
};

struct Referenced {
  Creations creations;
  std::uint64_t bytes = 0;
  std::uint64_t references = 0;
  std::uint64_t awaiting_cleaner = 0;
  std::set<std::uint64_t> serials;  // the lowest
  std::vector<std::string> tests;
  std::set<ledger::Index> names;
  std::vector<ledger::Index> keeps_alive;
  std::set<ledger::Index> argument_sets;  // of kernels
  std::map<const QueueSnapshot*, LastCommands> last_commands;

  // `kernel` is the name of the kernel that it is, or that was made from it.
  void add(const Snapshot& snapshot, const ledger::ObjectRecord& object, ledger::Index kernel) {
    // A path that has leaked more kernels than this has made no fixed table; see
    // analysis/trend.cpp.
    constexpr std::size_t largest_table = 256;
    if (kernel != 0 && creations.count < largest_table)
      creations.kernels.push_back(snapshot.names.at(kernel));
    if (object.type == ObjectType::kernel) argument_sets.insert(object.companion);
    const std::uint64_t millisecond =
        std::uint64_t{object.time} * (1000 / ledger::time_units_per_second);
    creations.add({.count = 1,
                   .calls = {object.call_number, object.call_number},
                   .milliseconds = {millisecond, millisecond},
                   .calls_in_run = snapshot.calls,
                   .commands_in_run = snapshot.process.commands});
    bytes += object.bytes;
    references += object.references;
    awaiting_cleaner += object.awaits_cleaner;
    if (serials.size() < Evidence::most_serials || object.call_number < *serials.rbegin())
      serials.insert(object.call_number);
    if (serials.size() > Evidence::most_serials) serials.erase(*serials.rbegin());
    add_test_of(snapshot, object.call_number, tests);
    if (object.name != 0) names.insert(object.name);
    add_kept_alive(snapshot, object, keeps_alive);
    if (object.bytes == 0 || !object.last_command) return;
    const auto queue = std::ranges::lower_bound(snapshot.queues, object.last_command.queue(), {},
                                                &QueueSnapshot::index);
    if (queue == snapshot.queues.end() || queue->index != object.last_command.queue()) return;
    const std::uint64_t number = object.last_command.number();
    LastCommands& commands = last_commands[&*queue];
    ++commands.objects;
    commands.in_use += number >= queue->record.open_from ? 1 : 0;
    commands.numbers.add({number, number});
  }
};

std::map<ObjectOrigin, Referenced> referenced_in(const Snapshot& snapshot) {
  std::map<ledger::Index, ledger::Index> kernel_of_program;
  for (const ledger::ObjectRecord& object : snapshot.objects) {
    if (object.type == ObjectType::kernel && object.references > 0)
      kernel_of_program.try_emplace(object.keeps_alive.front(), object.kernel_name);
  }
  std::map<ObjectOrigin, Referenced> by_origin;
  for (ledger::Index index = 0; index < snapshot.objects.size(); ++index) {
    const ledger::ObjectRecord& object = snapshot.objects[index];
    if (!object.is_referenced()) continue;
    ledger::Index kernel = object.type == ObjectType::kernel ? object.kernel_name : 0;
    if (object.type == ObjectType::program) kernel = kernel_of_program[index];
    by_origin[ObjectOrigin::of(object)].add(snapshot, object, kernel);
  }
  return by_origin;
}

// The stack of the first kernel launch, or 0 if there is none. Stacks are numbered as they are
// first seen, so the lower ones ran before it.
ledger::Index first_launch(const Snapshot& snapshot) {
  const auto launch = std::ranges::find_if(snapshot.stacks, [](const RawStack& stack) {
    return stack.call == "clEnqueueNDRangeKernel" || stack.call == "clEnqueueTask";
  });
  return launch != snapshot.stacks.end()
             ? static_cast<ledger::Index>(launch - snapshot.stacks.begin())
             : 0;
}

// The commands that were enqueued before each of those calls, as far as the samples show.
Interval commands_before(const std::vector<const ledger::SampleRecord*>& samples, Interval calls) {
  const auto before = [&](std::uint64_t call) -> std::uint64_t {
    const auto later = std::ranges::upper_bound(samples, call, {}, &ledger::SampleRecord::calls);
    return later == samples.begin() ? 0 : (*std::prev(later))->commands;
  };
  return {before(calls.first), before(calls.last)};
}

void add_parts(const Audit& audit, const Audit& by_failure, std::size_t process,
               std::vector<Part>& parts) {
  const Snapshot& snapshot = audit.snapshots[process];
  std::map<ObjectOrigin, Referenced> by_origin = referenced_in(snapshot);
  Interval milliseconds;
  std::vector<std::vector<ledger::Index>> roots;
  for (auto& [origin, objects] : by_origin) {
    milliseconds.add(objects.creations.milliseconds);
    roots.push_back(std::move(objects.keeps_alive));
  }
  std::vector<std::vector<KeptAlive>> kept = kept_alive_by(snapshot, process, std::move(roots));
  const std::vector<KeptArgument> kept_arguments = arguments_kept_by_kernels(snapshot);
  const std::vector<const ledger::SampleRecord*> samples = samples_by_calls(snapshot);
  const ledger::Index end_of_set_up = first_launch(snapshot);

  const LastUsers users = LastUsers::at_end(audit, process);
  Suspects suspects(audit, process);
  auto next_kept = kept.begin();
  for (auto& [origin, objects] : by_origin) {
    Creations& made = objects.creations;
    made.process = process;
    made.stack = origin.stack;
    made.created = snapshot.stacks[origin.stack].counts.created.count;
    // The transfers that fill a program's buffers before its first launch are no part of its work.
    made.commands =
        origin.stack < end_of_set_up ? Interval{0, 0} : commands_before(samples, made.calls);
    if (made.kernels.size() != made.count) made.kernels.clear();
    std::ranges::sort(made.kernels);  // the order of records depends on addresses
    if (milliseconds.length() < Creations::milliseconds_for_a_rate) made.milliseconds = {0, 0};

    Part part = part_of(audit, process, origin.stack, origin.type, {made.count, objects.bytes},
                        origin.kernel_name);
    part.figures = {{Figure::references, objects.references}, {Figure::created, made.created}};
    if (objects.awaiting_cleaner != 0)
      part.figures[Figure::awaiting_cleaner] = objects.awaiting_cleaner;
    part.serials.assign(objects.serials.begin(), objects.serials.end());
    part.tests = std::move(objects.tests);
    for (const ledger::Index name : objects.names) part.names.push_back(snapshot.names.at(name));
    part.related.front().last_uses = users.of(origin.stack, objects.bytes);
    part.creations = {made};
    part.kept_alive = std::move(*next_kept++);
    if (origin.type == ObjectType::kernel)
      add_kept_arguments(kept_arguments, objects.argument_sets, process, part.kept_alive);
    for (const auto& [queue, commands] : objects.last_commands) {
      add_unwaited_users(audit, *queue, commands.in_use, part);
      add_past_unwaited_users(audit, *queue, commands.objects, commands.numbers, part);
    }
    add_failed_call(by_failure, part);
    if (snapshot.process.ended == Ending::exit) suspects.add_to(part, origin);
    parts.push_back(std::move(part));
  }
}

}  // namespace

std::vector<Part> referenced_objects(const Audit& audit, std::initializer_list<Ending> endings) {
  const Audit by_failure = past_wrappers_of_failures(audit);
  std::vector<Part> parts;
  for (std::size_t process = 0; process < audit.snapshots.size(); ++process) {
    if (std::ranges::count(endings, audit.snapshots[process].process.ended) > 0)
      add_parts(audit, by_failure, process, parts);
  }
  return parts;
}

}  // namespace clleak
