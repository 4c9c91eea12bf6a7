#include "layer/commands/queue_load.hpp"

#include <algorithm>
#include <utility>

namespace clleak::layer {

void QueueLoad::count_enqueue(const UnfinishedCommands::Command& command, Index queue) {
  ++figures_.enqueued;
  for (const CommandId wait : command.waits) {
    if (!wait.is_user_event() && wait.queue() != queue)
      unwaited_.add_dependency(command.number, wait);
  }
  update();
  warn_of_backlog(ledger::Measure::commands);
}

void QueueLoad::count_flush() {
  record_.load.flushes = ++figures_.flushes;
  // A flush that follows the last enqueue of a burst belongs to that burst.
  if (figures_.depth == record_.load.depth.peak()) record_.load.worst.flushes = figures_.flushes;
}

void QueueLoad::count_wait(std::uint64_t position, std::vector<CommandId>& also) {
  ++figures_.waits;
  unwaited_.wait_before(std::min(position, commands_.next()), also);
  update();
}

bool QueueLoad::count_release(std::span<const CommandId> users,
                              std::shared_ptr<ReleasedMemory> memory) {
  const std::uint64_t bytes = memory->bytes();
  const bool starts_round = position_at_last_release_ != commands_.next();
  const bool is_held = commands_.hold(users, std::move(memory), starts_round);
  const bool is_unwaited = users.back().number() >= unwaited_.first();
  if (!is_held && !is_unwaited) return false;

  if (is_unwaited) unwaited_.add_bytes(users.back().number(), bytes);
  position_at_last_release_ = commands_.next();
  if (starts_round) ++figures_.rounds;
  update();
  warn_of_backlog(ledger::Measure::bytes);
  return true;
}

void QueueLoad::close() {
  record_.released = 1;
  unwaited_ = Unwaited(commands_.next());
}

void QueueLoad::update() {
  constexpr std::size_t usual_depth = 2048;
  const bool closed = record_.released != 0;
  commands_.trim(closed ? 0 : usual_depth);
  figures_.own_bytes = commands_.own_bytes();
  figures_.depth = commands_.size();
  figures_.held_bytes = commands_.held_bytes();
  figures_.unwaited = std::max(commands_.next() - unwaited_.first(), figures_.depth);
  figures_.unwaited_bytes = std::max(unwaited_.bytes(), figures_.held_bytes);
  tracker_.update(figures_);
  if (closed || AllQueues::differ_enough(in_sum_, figures_))
    all_.replace(std::exchange(in_sum_, figures_), figures_, commands_.sites());
}

void QueueLoad::warn_of_backlog(ledger::Measure measure) {
  if (!record_.depth_is_unknown())
    all_.backlog_warnings.check(measure, record_.load, "a queue", commands_.sites());
}

}  // namespace clleak::layer
