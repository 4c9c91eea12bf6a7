#include "layer/commands/queue.hpp"

#include <mutex>
#include <utility>

#include "common/platform/inlining.hpp"

namespace clleak::layer {

Queue::Queue(AllQueues& all, Index index)
    : all_(all),
      index_(index),
      record_(all.ledger.at<ledger::QueueRecord>(index)),
      commands_(all, index, record_) {
  load_.emplace(all_, record_, commands_);
}

void Queue::open(Index stack, bool in_order) {
  const std::lock_guard lock(mutex_);
  ledger::QueueRecord content{};
  content.stack = stack;
  content.in_order = in_order ? 1 : 0;
  content.queues = 1;
  LedgerWriter::publish(record_, content);
  state_ = State::open;
  opened_ = all_.ledger.now();
  first_ = commands_.next();
  commands_.order() = {};
  kept_events_.take_all();
  kept_events_.exchange_latest({});
  load_.emplace(all_, record_, commands_);
}

CLLEAK_SIDE_PATH void Queue::close() {
  const std::lock_guard lock(mutex_);
  state_ = State::draining;
  load_->close();
  after_retiring();
}

void Queue::set_in_order(bool in_order) {
  const std::lock_guard lock(mutex_);
  counters::set(record_.in_order, in_order ? 1U : 0U);
}

bool Queue::is_in_flight(std::uint64_t number) {
  const std::lock_guard lock(mutex_);
  return commands_.find(number) != nullptr;
}

std::uint64_t Queue::depth() {
  const std::lock_guard lock(mutex_);
  return commands_.size();
}

std::pair<Index, Index> Queue::origin_of(std::uint64_t number) {
  const std::lock_guard lock(mutex_);
  const UnfinishedCommands::Command* command = commands_.find(number);
  if (command == nullptr) return {};
  return {command->site->stack, command->site->kernel_name};
}

void Queue::list_prerequisites(std::uint64_t number, std::uint64_t& listed_before,
                               std::vector<CommandId>& list) {
  const std::lock_guard lock(mutex_);
  commands_.list_prerequisites(number, listed_before, list);
}

// Commands share a callback only where no finding depends on the exact moment that each finishes:
// far below any limit, with no user event or released memory in play, and in a program that waits.
CallbackPlan Queue::plan_callback(const UnfinishedCommands::Command& command) const {
  constexpr std::uint64_t short_run = 8;
  constexpr std::uint64_t commands_per_callback = 32;
  constexpr std::uint64_t deep = 1024;
  const LoadFigures& figures = load_->figures();
  const bool may_share = record_.in_order != 0 && command.follows == command.number &&
                         command.waits.empty() && figures.waits > 0 &&
                         figures.unwaited >= short_run && figures.depth < deep &&
                         command.number >= own_callbacks_before_ && !all_.has_users_limit &&
                         !all_.user_events.any_pending();
  if (!may_share) return CallbackPlan::own_callback;
  return command.number % commands_per_callback == 0 ? CallbackPlan::callback_for_the_run
                                                     : CallbackPlan::later_callback;
}

CommandId Queue::add(NewCommand command, CallbackPlan* plan) {
  const std::lock_guard lock(mutex_);
  UnfinishedCommands::Command* added =
      state_ == State::open ? commands_.add(std::move(command)) : nullptr;
  if (added == nullptr) return {};
  if (plan != nullptr) {
    *plan = plan_callback(*added);
    added->has_no_callback = *plan == CallbackPlan::later_callback;
  }
  const CommandId id(index_, added->number);
  position_.store(commands_.next(), std::memory_order_relaxed);
  load_->count_enqueue(*added, index_);
  return id;
}

void Queue::add_legacy_barrier(const NewCommand& barrier) {
  const std::lock_guard lock(mutex_);
  commands_.order().add_legacy_barrier(barrier);
}

CLLEAK_HOT_PATH CLLEAK_SIDE_PATH void Queue::retire(std::uint64_t number, Outcome outcome,
                                                    std::vector<CommandId>& also) {
  const std::lock_guard lock(mutex_);
  if (commands_.retire(number, outcome, also)) after_retiring();
}

void Queue::retire_before(std::uint64_t position, Outcome outcome, std::vector<CommandId>& also) {
  const std::lock_guard lock(mutex_);
  commands_.retire_before(position, outcome, also);
  // Unless another thread has enqueued since, a legacy barrier at the end was waited for too.
  const std::vector<CommandId>& trailing = commands_.order().trailing_waits();
  if (position == commands_.next()) also.insert(also.end(), trailing.begin(), trailing.end());
  after_retiring();
}

void Queue::drop_dependents(std::unordered_set<std::uint64_t>& failed) {
  const std::lock_guard lock(mutex_);
  commands_.drop_dependents(failed);
  after_retiring();
}

void Queue::count_flush() {
  const std::lock_guard lock(mutex_);
  load_->count_flush();
}

void Queue::count_wait(std::uint64_t position, std::vector<CommandId>& also) {
  const std::lock_guard lock(mutex_);
  if (state_ == State::open && position > first_) load_->count_wait(position, also);
}

CLLEAK_SIDE_PATH void Queue::count_release(std::span<const CommandId> users,
                                           std::shared_ptr<ReleasedMemory> memory) {
  constexpr std::uint64_t a_long_while = 1 << 16;
  const std::lock_guard lock(mutex_);
  if (load_->count_release(users, std::move(memory)))
    own_callbacks_before_ = commands_.next() + a_long_while;
}

void Queue::count_callback(bool came) {
  const std::lock_guard lock(mutex_);
  ++(came ? record_.callbacks_seen : record_.callbacks_missed);
}

Queue::Reading Queue::take_reading() {
  const std::lock_guard lock(mutex_);
  return {CommandId(index_, first_).bits(), record_.stack, load_->take_peaks()};
}

void Queue::after_retiring() {
  if (state_ == State::unused) return;
  load_->update();
  if (state_ == State::open || commands_.size() != 0) return;
  state_ = State::unused;
  if (all_.keep_or_sum_up(record_, opened_, commands_.sites())) return;
  commands_.sites().clear();
  all_.queue_records.give_back(index_);
}

}  // namespace clleak::layer
