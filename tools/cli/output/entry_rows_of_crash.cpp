// The part of EntryWriter that shows what a crash, a failed wait or a failed build left behind.
#include <fmt/format.h>

#include <algorithm>

#include "common/text/strings.hpp"
#include "tools/cli/findings/phrases.hpp"
#include "tools/cli/output/entry_rows.hpp"

namespace clleak {
namespace {

// "buffer of 4.0 KiB", or "kernel blur"
std::string describe_object(const Related& created) {
  const std::string type = created.object ? created.object->name() : "handle";
  if (created.object == ObjectType::kernel && !created.kernels.empty())
    return "kernel " + listed(created.kernels);
  if (created.count > 1) return amount(created.count, type, created.bytes);
  return std::string(noun_for(type)) +
         (created.bytes == 0 ? "" : " of " + byte_size(created.bytes));
}

std::string describe_command(const Related& enqueue) {
  if (enqueue.kernels.empty()) return enqueue.call;
  std::string sizes;
  for (const std::uint64_t size : enqueue.work_size)
    sizes += (sizes.empty() ? " with work size " : " x ") + with_commas(size);
  return "kernel " + listed(enqueue.kernels) + sizes;
}

}  // namespace

void EntryWriter::add_command(const Related& enqueue, Paths arguments) {
  constexpr std::size_t most_arguments = 8;
  add(Label::work,
      fmt::format("  {} from {}{}", paint(describe_command(enqueue)), site(enqueue.stack),
                  enqueue.count > 1 ? ", " + counted(enqueue.count, "time") : ""));
  const std::size_t shown = room_for(arguments.size(), most_arguments);
  for (const Related* argument : arguments.first(shown)) {
    add(Label::work, fmt::format("    argument {}: {} from {}", *argument->argument,
                                 paint(describe_object(*argument)), site(argument->stack)));
  }
  add_rest(Label::work, arguments.size() - shown, "argument");
}

void EntryWriter::add_unwaited(const Finding& finding, Paths other_commands) {
  constexpr std::size_t most_of_each = 4;
  const std::vector<LaunchPaths> launches = finding.launches();
  if (launches.empty() && other_commands.empty()) return;
  add(Label::work, "the program had not yet seen these commands finish:");
  const std::size_t kernels = room_for(launches.size(), most_of_each);
  for (const auto& [enqueue, arguments] : std::span(launches).first(kernels))
    add_command(*enqueue, arguments);
  const std::size_t others = room_for(other_commands.size(), most_of_each);
  for (const Related* enqueue : other_commands.first(others)) add_command(*enqueue, {});
  add_rest(Label::work, launches.size() - kernels + other_commands.size() - others, "path");
}

// Several processes may have died at one line, and the first stands for them.
void EntryWriter::add_death(const Finding& finding) {
  const Evidence& death = finding.leading();
  add_unwaited(finding, death.outside_launches(Role::enqueued));
  for (const Related* handle : death.outside_launches(Role::created))
    add(Label::call,
        paint("its " + describe_object(*handle) + " came from ") + site(handle->stack));
  add_calls({Label::history, "the last call with a known line was"},
            death.with_role(Role::previous), 1, true);
  add_calls({Label::caveat, "the fault may be in another thread's"},
            death.with_role(Role::concurrent), 1);
}

void EntryWriter::add_log(const Finding& finding) {
  if (finding.log.empty()) return;
  add(Label::cause, "the build's log begins:");
  for (const std::string& line : split(finding.log, '\n'))
    add(Label::cause, paint("  | ", faint) + paint(line));
}

}  // namespace clleak
