#include "layer/commands/log/command_log.hpp"

#include <algorithm>
#include <utility>

#include "common/options/options.hpp"
#include "common/platform/inlining.hpp"

namespace clleak::layer {
namespace {

Stake stake_in(const NewCommand& command) {
  if (command.role == CommandRole::read_back) return Stake::result;
  const bool matters = command.role <= CommandRole::upload ||
                       std::ranges::any_of(command.waits, &WaitEntry::names_user_event);
  return matters ? Stake::work : Stake::nothing;
}

}  // namespace

CommandLog::Extras& CommandLog::extras_of(Run& run) {
  if (!run.extras) run.extras = std::make_unique<Extras>();
  return *run.extras;
}

bool CommandLog::add(NewCommand& command) {
  growing_ = nullptr;
  if (runs_.size() >= most_in_flight) return false;
  EnqueueSites::Record* site = sites_.find_or_add(command.stack, command.kernel_name);
  if (site == nullptr) return false;
  // Past so many runs, the older half goes into the outline. That has no wait lists, so where they
  // matter it is put off until the driver itself needs some 50 MB for the commands.
  const bool in_order = record_.in_order != 0;
  const std::size_t most_runs = in_order && !all_.are_linked ? 8192 : 65536;
  runs_left_by_outlining_ = std::min(runs_left_by_outlining_, runs_.size());
  if (runs_.size() >= std::max(most_runs, 2 * runs_left_by_outlining_)) outline_oldest_runs();

  const std::uint64_t follows = order_.add({queue_, next_}, command, in_order, all_.user_events);
  highest_follows_ = std::max(highest_follows_, in_order ? UINT64_MAX : follows);
  const Origin origin{site, &leads_.for_enqueue(command.thread), stake_in(command)};
  Run& run =
      runs_.add({next_, next_ + 1, follows, next_, next_, origin, nullptr, command.role, in_order});
  ++next_;
  counts_.add_command(origin);
  if (!command.waits.empty()) {
    extras_of(run).waits = command.waits;
  } else if (in_order || (!command.has_own_news && command.role != CommandRole::barrier)) {
    growing_ = &run;
    growing_thread_ = command.thread;
  }
  return true;
}

void CommandLog::add_legacy_barrier(const NewCommand& barrier) {
  growing_ = nullptr;
  order_.add_legacy_barrier(barrier);
}

// Applies the news to the run's commands before `position`.
bool CommandLog::advance(Run& run, std::uint64_t position, News news, Prerequisites& also) {
  const bool closes = position > run.open_from;
  const bool is_wait = news.source == Source::program && position > run.unwaited_from;
  if (!closes && !is_wait) return false;
  if (run.extras) {
    for (const WaitEntry& wait : run.extras->waits) also.push_back({wait.id});
  }
  const bool is_whole = position == run.end;
  if (closes) {
    counts_.remove_open(run.origin, {position - std::exchange(run.open_from, position), 0}, 0);
    if (news.outcome == Outcome::covered) covered_before_ = std::max(covered_before_, position);
    if (run.has_callback) --open_with_callback_;
    if (is_whole && run.extras) close_extras(run, news.outcome);
  }
  if (!is_wait) return true;

  unwaited_from_ = std::max(unwaited_from_, position);
  const std::uint64_t bytes = is_whole && run.extras ? run.extras->unwaited_bytes : 0;
  counts_.remove_unwaited(run.origin,
                          {position - std::exchange(run.unwaited_from, position), bytes});
  if (!is_whole) return true;
  if (&run == growing_) growing_ = nullptr;
  run.extras.reset();
  runs_.remove(run);
  return true;
}

void CommandLog::close_extras(Run& run, Outcome outcome) {
  // A command that is merely covered may still be waiting for its user event.
  for (const WaitEntry& wait : run.extras->waits) {
    if (wait.id.is_user_event() && outcome == Outcome::finished)
      all_.user_events.remove_waiter(wait, queue_);
  }
  for (Held& held : std::exchange(run.extras->held, {})) {
    if (run.first < summed_before_) summed_before_ = 0;
    counts_.remove_open(run.origin, {0, held.memory->bytes()}, held.starts_round ? 1 : 0);
    if (outcome != Outcome::finished) held.memory->may_stay_in_use();
    Run* user = nullptr;
    for (; user == nullptr && !held.earlier_users.empty(); held.earlier_users.pop_back())
      user = find_open(held.earlier_users.back());
    if (user != nullptr) attach(*user, std::move(held));
  }
}

// It counts even if it is no news: another thread may have waited for the command before its own
// enqueue had returned.
void CommandLog::note_wait(std::uint64_t first, std::uint64_t end, News news) {
  if (news.source != Source::program || first >= end) return;
  newly_waited_.first = std::min(newly_waited_.first, first);
  newly_waited_.end = std::max(newly_waited_.end, end);
}

bool CommandLog::learn_before(std::uint64_t position, News news, Prerequisites& also) {
  position = std::min(position, next_);
  note_wait(0, position, news);
  bool changed = outlined_before_ != 0 && advance_outlines(position, news.source, also);
  runs_.for_each(news.source == Source::program ? 0 : closed_before_, position, [&](Run& run) {
    changed = advance(run, std::min(position, run.end), news, also) || changed;
  });
  closed_before_ = std::max(closed_before_, position);
  std::uint64_t& known_before =
      news.outcome == Outcome::finished ? finished_before_ : covered_before_;
  known_before = std::max(known_before, position);
  return changed;
}

bool CommandLog::learn(Awaited commands, News news, Prerequisites& also) {
  const std::uint64_t number = commands.id.number();
  if (commands.scope == Awaited::Scope::command) return learn_of_one(number, news, also);
  if (commands.scope == Awaited::Scope::with_earlier) return learn_before(number + 1, news, also);
  // Unless another thread has enqueued since, a legacy barrier at the end was waited for too.
  if (number == next_) {
    for (const WaitEntry& wait : order_.take_trailing_waits()) also.push_back({wait.id});
  }
  return learn_before(number, news, also);
}

bool CommandLog::learn_of_one(std::uint64_t number, News news, Prerequisites& also) {
  Run* run = runs_.find(number);
  note_wait(record_.in_order != 0 ? 0 : std::min(number, run != nullptr ? run->first : number),
            number + 1, news);
  if (run == nullptr) {
    if (record_.in_order != 0) {
      const bool may_be_news = number < std::max(outlined_before_, covered_before_);
      return may_be_news && learn_before(number + 1, news, also);
    }
    // The outline cannot tell which command it was, nor what that waited for. Taking them all may
    // miss a warning, but never raises a false one.
    return number < outlined_before_ && news.source == Source::program &&
           learn_before(outlined_before_, {Outcome::covered, news.source}, also);
  }
  if (run->in_order && (number > run->first || run->follows == number))
    return learn_before(number + 1, news, also);
  const bool changed = learn_before(run->follows, news, also);
  return advance(*run, number + 1, news, also) || changed;
}

void CommandLog::abort(std::uint64_t number, std::vector<CommandSpan>& dropped) {
  Run* named = find_unwaited(number);
  if (named == nullptr) return;
  constexpr News news{Outcome::finished, Source::program};
  Prerequisites unused;
  const auto drop = [&](Run& run) {
    dropped.push_back({queue_, run.unwaited_from, run.end});
    note_wait(run.first, run.end, news);
    advance(run, run.end, news, unused);
  };
  drop(*named);
  if (highest_follows_ > number) {
    runs_.for_each(number + 1, next_, [&](Run& run) {
      if (run.follows > number) drop(run);
    });
    if (record_.in_order == 0) highest_follows_ = number;
  }
  if (number >= outlined_before_) return;
  note_wait(0, outlined_before_, news);
  advance_outlines(outlined_before_, Source::program, unused);
}

bool CommandLog::add_waits(std::uint64_t number, std::span<const CommandId> others) {
  Run* run = find_unwaited(number);
  if (run == nullptr || !run->extras) return false;
  for (const CommandId other : others)
    run->extras->waits.push_back({other, 0, WaitEntry::Why::order});
  return true;
}

void CommandLog::forget() {
  runs_.for_each(0, next_, [&](Run& run) {
    if (run.extras) {
      for (const Held& held : run.extras->held) held.memory->may_stay_in_use();
    }
    run.extras.reset();
    runs_.remove(run);
  });
  for (const Outline::Share& share : open_outline_.take_all_but(0))
    all_.held_bytes -= share.unshared_bytes;
  open_outline_ = unwaited_outline_ = {};
  outlined_before_ = runs_left_by_outlining_ = summed_before_ = open_with_callback_ = 0;
  highest_follows_ = 0;
  unwaited_from_ = closed_before_ = finished_before_ = covered_before_ = next_;
  counts_.forget();
  leads_.forget_threads();
  order_ = {};
  growing_ = nullptr;
  runs_.free_spare_nodes();
}

CommandLog::Run* CommandLog::find_open(std::uint64_t number) {
  Run* run = runs_.find(number);
  return run != nullptr && number >= run->open_from ? run : nullptr;
}

CommandLog::Run* CommandLog::find_unwaited(std::uint64_t number) {
  Run* run = runs_.find(number);
  return run != nullptr && number >= run->unwaited_from ? run : nullptr;
}

bool CommandLog::is_open(std::uint64_t number) {
  if (number < closed_before_) return false;
  const Run* run = runs_.find(number);
  if (run != nullptr) return number >= run->open_from;
  return number < outlined_before_ && open_outline_.total().commands != 0;
}

bool CommandLog::is_unwaited(std::uint64_t number) {
  const Run* run = runs_.find(number);
  if (run != nullptr) return number >= run->unwaited_from;
  return outlined_from_ <= number && number < outlined_before_;
}

ledger::BlockingCallRecord::Command CommandLog::enqueue_of(std::uint64_t number) {
  const Run* run = find_unwaited(number);
  if (run == nullptr) return {};
  return {run->origin.site->stack, run->origin.site->kernel_name};
}

bool CommandLog::may_be_unfinished(std::uint64_t number) {
  return (number >= finished_before_ && number < covered_before_) || is_open(number);
}

// Makes the command the last of its run, so that memory goes when just that command does.
CommandLog::Run& CommandLog::end_run_at(Run& run, std::uint64_t number) {
  const std::uint64_t cut = number + 1;
  if (&run == growing_ || cut != run.end) growing_ = nullptr;
  if (cut == run.end) return run;
  Run rest{cut,
           std::exchange(run.end, cut),
           run.in_order ? cut : run.follows,
           cut,
           std::max(run.open_from, cut),
           run.origin,
           std::move(run.extras),
           run.role,
           run.in_order};
  run.open_from = std::min(run.open_from, cut);
  runs_.add(std::move(rest));
  return run;
}

void CommandLog::attach(Run& run, Held held) {
  if (run.first < summed_before_) summed_before_ = 0;
  if (&run == growing_) growing_ = nullptr;
  const std::uint64_t bytes = held.memory->bytes();
  const std::uint64_t rounds = held.starts_round ? 1 : 0;
  extras_of(run).held.push_back(std::move(held));
  counts_.add_open_bytes(run.origin, bytes, rounds);
}

bool CommandLog::hold(std::span<const CommandId> users, std::shared_ptr<ReleasedMemory> memory,
                      bool starts_round) {
  std::uint64_t newest_open = 0;
  std::vector<std::uint64_t> earlier_open;
  bool is_unwaited = false;
  for (auto user = users.rbegin(); user != users.rend(); ++user) {
    const std::uint64_t number = user->number();
    Run* run = runs_.find(number);
    if (run != nullptr && number >= run->unwaited_from && !std::exchange(is_unwaited, true)) {
      run = &end_run_at(*run, number);
      extras_of(*run).unwaited_bytes += memory->bytes();
      counts_.add_unwaited_bytes(run->origin, memory->bytes());
    }
    if (memory->is_destroyed()) continue;
    if (run != nullptr && number >= run->open_from) {
      if (newest_open != 0) earlier_open.push_back(number);
      newest_open = std::max(newest_open, number);
    } else if (may_be_unfinished(number)) {
      memory->may_stay_in_use();
    }
  }
  if (newest_open == 0) return is_unwaited;

  std::ranges::reverse(earlier_open);
  attach(*runs_.find(newest_open), {std::move(memory), std::move(earlier_open), starts_round});
  return true;
}

Work CommandLog::open_from(std::uint64_t number) {
  if (number <= closed_before_) return open();
  Work work{std::min(next_ - number, open().commands), open().bytes};
  if (work.bytes == 0) return work;

  if (std::exchange(summed_before_, number) != number) {
    summed_bytes_ = 0;
    runs_.for_each(closed_before_, number, [&](const Run& run) {
      if (!run.extras || run.end > number) return;
      for (const Held& held : run.extras->held) summed_bytes_ += held.memory->bytes();
    });
  }
  const std::uint64_t later = outlined_before_ - std::min(outlined_before_, number);
  work.bytes -= summed_bytes_ + open_outline_.bytes_of_all_but(later);
  return work;
}

void CommandLog::note_callback(std::uint64_t number) {
  Run* run = find_open(number);
  if (run == nullptr || run->in_order) return;
  run->has_callback = true;
  ++open_with_callback_;
}

void CommandLog::list_waits(const Run& run, Dependencies& list) const {
  if (!run.extras) return;
  const EnqueueSites::Record& site = *run.origin.site;
  for (const WaitEntry& wait : run.extras->waits) {
    // A driver may end a command whose user event was released and never set.
    if (wait.is_inherited() || (wait.id.is_user_event() && run.open_from == run.end)) continue;
    list.push_back({wait, queue_, wait.stack == site.stack ? site.kernel_name : 0});
  }
}

void CommandLog::list_dependencies(Awaited awaited, std::uint64_t& listed_before,
                                   Dependencies& list) {
  const std::uint64_t number = awaited.id.number();
  const bool in_order = record_.in_order != 0;
  const Run* own = nullptr;
  std::uint64_t end = number;
  if (awaited.scope == Awaited::Scope::command) {
    own = find_unwaited(number);
    if (own == nullptr && (!in_order || number >= outlined_before_)) return;
    if (own != nullptr && (!own->in_order || number == own->first)) end = own->follows;
  } else if (awaited.scope == Awaited::Scope::next_command && !in_order) {
    end = order_.legacy_position();
    if (const CommandId barrier = order_.last_barrier())
      list.push_back({{barrier, 0, WaitEntry::Why::order}, queue_});
  }
  runs_.for_each(listed_before, end, [&](const Run& run) { list_waits(run, list); });
  listed_before = std::max(listed_before, end);
  if (own != nullptr && number >= listed_before) list_waits(*own, list);
  if (awaited.scope == Awaited::Scope::command || number != next_) return;
  for (const WaitEntry& wait : order_.trailing_waits()) {
    if (!wait.is_inherited()) list.push_back({wait, queue_});
  }
}

void CommandLog::list_gates(std::uint64_t number, std::vector<CommandId>& events) {
  if (!is_open(number)) return;
  const Run* run = find_open(number);
  all_.user_events.list_gates(queue_, number, run != nullptr ? run->follows : 0, events);
  if (run == nullptr || run->in_order || !run->extras) return;
  for (const WaitEntry& wait : run->extras->waits) {
    if (wait.id.is_user_event()) events.push_back(wait.id);
  }
}

bool CommandLog::names_pending_user_event(const Run& run) const {
  return run.extras && std::ranges::any_of(run.extras->waits, [&](const WaitEntry& wait) {
           return wait.names_user_event() && all_.user_events.is_pending(wait.id);
         });
}

bool CommandLog::waits_for_pending_user_event() {
  bool waits = false;
  runs_.for_each(0, next_, [&](const Run& run) { waits = waits || names_pending_user_event(run); });
  return waits;
}

CLLEAK_SIDE_PATH bool CommandLog::advance_outlines(std::uint64_t position, Source source,
                                                   Prerequisites& also) {
  const std::uint64_t kept = outlined_before_ - std::min(outlined_before_, position);
  std::vector<Outline::Share> taken = open_outline_.take_all_but(kept);
  for (const Outline::Share& share : taken) {
    counts_.remove_open(share.origin, share.work, share.rounds);
    all_.held_bytes -= share.unshared_bytes;
  }
  open_outline_.take_dependencies_before(position, also);
  const bool closed_any = !taken.empty();
  if (source != Source::program) return closed_any;

  taken = unwaited_outline_.take_all_but(kept);
  for (const Outline::Share& share : taken) counts_.remove_unwaited(share.origin, share.work);
  unwaited_outline_.take_dependencies_before(position, also);
  outlined_from_ = std::max(outlined_from_, position);
  unwaited_from_ = std::max(unwaited_from_, std::min(position, outlined_before_));
  if (kept == 0) outlined_before_ = 0;
  return closed_any || !taken.empty();
}

// Two sorts of command keep their runs, since news of each alone may still come: those with a
// callback of their own, and those that a user event may abort.
CLLEAK_RARE_PATH void CommandLog::outline_oldest_runs() {
  outlined_from_ = waited_before();
  bool has_lost_waits = false;
  std::size_t left = runs_.size() / 2;
  runs_.for_each(0, next_, [&](Run& run) {
    if (left == 0) return;
    --left;
    if ((run.has_callback && run.open_from < run.end) || names_pending_user_event(run)) return;
    outlined_before_ = std::max(outlined_before_, run.end);
    has_lost_waits = outline(run) || has_lost_waits;
    runs_.remove(run);
  });
  runs_left_by_outlining_ = runs_.size();
  summed_before_ = 0;
  if (has_lost_waits) all_.lose_track();
}

// Returns whether the queue's order is not enough to tell what a wait for the run reaches.
bool CommandLog::outline(Run& run) {
  bool has_other_queue = false;
  Outline::Share open{run.origin, {run.end - run.open_from, 0}};
  Outline::Share unwaited{run.origin, {run.end - run.unwaited_from, 0}};
  if (const std::unique_ptr<Extras> extras = std::move(run.extras)) {
    unwaited.work.bytes = extras->unwaited_bytes;
    for (const Held& held : extras->held) {
      held.memory->may_stay_in_use();
      open.work.bytes += held.memory->bytes();
      open.rounds += held.starts_round ? 1 : 0;
      if (held.memory.use_count() == 1) open.unshared_bytes += held.memory->bytes();
    }
    all_.held_bytes += open.unshared_bytes;  // it loses them again as `extras` goes
    for (const WaitEntry& wait : extras->waits) {
      if (wait.id.is_user_event() || wait.id.queue() == queue_) continue;
      has_other_queue = true;
      if (open.work.commands != 0) open_outline_.add_dependency(run.first, wait.id);
      unwaited_outline_.add_dependency(run.first, wait.id);
    }
  }
  open_outline_.add(open);
  unwaited_outline_.add(unwaited);
  return has_other_queue || !run.in_order;
}

}  // namespace clleak::layer
