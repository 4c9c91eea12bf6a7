#include "layer/commands/log/command_log.hpp"

#include <algorithm>
#include <utility>

#include "common/options/options.hpp"
#include "common/platform/inlining.hpp"

namespace clleak::layer {
namespace {

// Unmaps, frees, markers, barriers and the like lose nothing if the process ends first. They count
// as unfinished work only if they wait for a user event.
Stake stake_in(const NewCommand& command) {
  if (command.role == CommandRole::read_back) return Stake::result;
  const bool matters = command.role <= CommandRole::upload ||
                       std::ranges::any_of(command.waits, &WaitEntry::names_user_event);
  return matters ? Stake::work : Stake::nothing;
}

}  // namespace

CommandLog::Extras& CommandLog::extras_of(Streak& streak) {
  if (!streak.extras) streak.extras = std::make_unique<Extras>();
  return *streak.extras;
}

bool CommandLog::add(NewCommand& command) {
  growing_ = nullptr;
  if (streaks_.size() >= most_in_flight) return false;
  EnqueueSites::Record* site = sites_.find_or_add(command.stack, command.kernel_name);
  if (site == nullptr) return false;
  // Past so many streaks, the older half goes into the outline. That has no wait lists, so where
  // they matter it is put off until the driver itself needs some 50 MB for the commands.
  const bool in_order = record_.in_order != 0;
  const std::size_t most_streaks = in_order && !all_.are_linked ? 8192 : 65536;
  streaks_left_by_outlining_ = std::min(streaks_left_by_outlining_, streaks_.size());
  if (streaks_.size() >= std::max(most_streaks, 2 * streaks_left_by_outlining_))
    outline_oldest_streaks();

  const std::uint64_t follows = order_.add({queue_, next_}, command, in_order, all_.user_events);
  highest_follows_ = std::max(highest_follows_, in_order ? UINT64_MAX : follows);
  const Origin origin{site, &leads_.for_enqueue(command.thread), stake_in(command)};
  Streak& streak = streaks_.add(
      {next_, next_ + 1, follows, next_, next_, origin, nullptr, command.role, in_order});
  ++next_;
  counts_.add_command(origin);
  if (!command.waits.empty()) {
    extras_of(streak).waits = command.waits;
  } else if (in_order || (!command.has_own_news && command.role != CommandRole::barrier)) {
    growing_ = &streak;
    growing_thread_ = command.thread;
  }
  return true;
}

void CommandLog::add_legacy_barrier(const NewCommand& barrier) {
  growing_ = nullptr;
  order_.add_legacy_barrier(barrier);
}

// Applies the news to the streak's commands before `position`.
bool CommandLog::advance(Streak& streak, std::uint64_t position, News news, Prerequisites& also) {
  const bool closes = position > streak.open_from;
  const bool is_wait = news.source == Source::program && position > streak.unwaited_from;
  if (!closes && !is_wait) return false;
  if (streak.extras) {
    for (const WaitEntry& wait : streak.extras->waits) also.push_back({wait.id});
  }
  const bool is_whole = position == streak.end;
  if (closes) {
    counts_.remove_open(streak.origin, {position - std::exchange(streak.open_from, position), 0},
                        0);
    if (news.outcome == Outcome::covered) covered_before_ = std::max(covered_before_, position);
    if (streak.has_callback) --open_with_callback_;
    if (is_whole && streak.extras) close_extras(streak, news.outcome);
  }
  if (!is_wait) return true;

  unwaited_from_ = std::max(unwaited_from_, position);
  const std::uint64_t bytes = is_whole && streak.extras ? streak.extras->unwaited_bytes : 0;
  counts_.remove_unwaited(streak.origin,
                          {position - std::exchange(streak.unwaited_from, position), bytes});
  if (!is_whole) return true;
  if (&streak == growing_) growing_ = nullptr;
  streak.extras.reset();
  streaks_.remove(streak);
  return true;
}

void CommandLog::close_extras(Streak& streak, Outcome outcome) {
  // A command that is merely covered may still be waiting for its user event.
  for (const WaitEntry& wait : streak.extras->waits) {
    if (wait.id.is_user_event() && outcome == Outcome::finished)
      all_.user_events.remove_waiter(wait, queue_);
  }
  for (Held& held : std::exchange(streak.extras->held, {})) {
    if (streak.first < summed_before_) summed_before_ = 0;
    counts_.remove_open(streak.origin, {0, held.memory->bytes()}, held.starts_round ? 1 : 0);
    if (outcome != Outcome::finished) held.memory->may_stay_in_use();
    Streak* user = nullptr;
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
  streaks_.for_each(
      news.source == Source::program ? 0 : closed_before_, position, [&](Streak& streak) {
        changed = advance(streak, std::min(position, streak.end), news, also) || changed;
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
  Streak* streak = streaks_.find(number);
  note_wait(
      record_.in_order != 0 ? 0 : std::min(number, streak != nullptr ? streak->first : number),
      number + 1, news);
  if (streak == nullptr) {
    if (record_.in_order != 0) {
      const bool may_be_news = number < std::max(outlined_before_, covered_before_);
      return may_be_news && learn_before(number + 1, news, also);
    }
    // The outline cannot tell which command it was, nor what that waited for. Taking them all may
    // miss a warning, but never raises a false one.
    return number < outlined_before_ && news.source == Source::program &&
           learn_before(outlined_before_, {Outcome::covered, news.source}, also);
  }
  if (streak->in_order && (number > streak->first || streak->follows == number))
    return learn_before(number + 1, news, also);
  const bool changed = learn_before(streak->follows, news, also);
  return advance(*streak, number + 1, news, also) || changed;
}

void CommandLog::abort(std::uint64_t number, std::vector<CommandSpan>& dropped) {
  Streak* named = find_unwaited(number);
  if (named == nullptr) return;
  constexpr News news{Outcome::finished, Source::program};
  Prerequisites unused;
  const auto drop = [&](Streak& streak) {
    dropped.push_back({queue_, streak.unwaited_from, streak.end});
    note_wait(streak.first, streak.end, news);
    advance(streak, streak.end, news, unused);
  };
  drop(*named);
  if (highest_follows_ > number) {
    streaks_.for_each(number + 1, next_, [&](Streak& streak) {
      if (streak.follows > number) drop(streak);
    });
    if (record_.in_order == 0) highest_follows_ = number;
  }
  if (number >= outlined_before_) return;
  note_wait(0, outlined_before_, news);
  advance_outlines(outlined_before_, Source::program, unused);
}

bool CommandLog::add_waits(std::uint64_t number, std::span<const CommandId> others) {
  Streak* streak = find_unwaited(number);
  if (streak == nullptr || !streak->extras) return false;
  for (const CommandId other : others)
    streak->extras->waits.push_back({other, 0, WaitEntry::Why::order});
  return true;
}

void CommandLog::forget() {
  streaks_.for_each(0, next_, [&](Streak& streak) {
    if (streak.extras) {
      for (const Held& held : streak.extras->held) held.memory->may_stay_in_use();
    }
    streak.extras.reset();
    streaks_.remove(streak);
  });
  for (const Outline::Share& share : open_outline_.take_all_but(0))
    all_.held_bytes -= share.unshared_bytes;
  open_outline_ = unwaited_outline_ = {};
  outlined_before_ = streaks_left_by_outlining_ = summed_before_ = open_with_callback_ = 0;
  highest_follows_ = 0;
  unwaited_from_ = closed_before_ = finished_before_ = covered_before_ = next_;
  counts_.forget();
  leads_.forget_threads();
  order_ = {};
  growing_ = nullptr;
  streaks_.free_spare_nodes();
}

CommandLog::Streak* CommandLog::find_open(std::uint64_t number) {
  Streak* streak = streaks_.find(number);
  return streak != nullptr && number >= streak->open_from ? streak : nullptr;
}

CommandLog::Streak* CommandLog::find_unwaited(std::uint64_t number) {
  Streak* streak = streaks_.find(number);
  return streak != nullptr && number >= streak->unwaited_from ? streak : nullptr;
}

bool CommandLog::is_open(std::uint64_t number) {
  if (number < closed_before_) return false;
  const Streak* streak = streaks_.find(number);
  if (streak != nullptr) return number >= streak->open_from;
  return number < outlined_before_ && open_outline_.total().commands != 0;
}

bool CommandLog::is_unwaited(std::uint64_t number) {
  const Streak* streak = streaks_.find(number);
  if (streak != nullptr) return number >= streak->unwaited_from;
  return outlined_from_ <= number && number < outlined_before_;
}

ledger::BlockingCallRecord::Command CommandLog::enqueue_of(std::uint64_t number) {
  const Streak* streak = find_unwaited(number);
  if (streak == nullptr) return {};
  return {streak->origin.site->stack, streak->origin.site->kernel_name};
}

bool CommandLog::may_be_unfinished(std::uint64_t number) {
  return (number >= finished_before_ && number < covered_before_) || is_open(number);
}

// Makes the command the last of its streak, so that memory goes when just that command does.
CommandLog::Streak& CommandLog::end_streak_at(Streak& streak, std::uint64_t number) {
  const std::uint64_t cut = number + 1;
  if (&streak == growing_ || cut != streak.end) growing_ = nullptr;
  if (cut == streak.end) return streak;
  Streak rest{cut,
              std::exchange(streak.end, cut),
              streak.in_order ? cut : streak.follows,
              cut,
              std::max(streak.open_from, cut),
              streak.origin,
              std::move(streak.extras),
              streak.role,
              streak.in_order};
  streak.open_from = std::min(streak.open_from, cut);
  streaks_.add(std::move(rest));
  return streak;
}

void CommandLog::attach(Streak& streak, Held held) {
  if (streak.first < summed_before_) summed_before_ = 0;
  if (&streak == growing_) growing_ = nullptr;
  const std::uint64_t bytes = held.memory->bytes();
  const std::uint64_t rounds = held.starts_round ? 1 : 0;
  extras_of(streak).held.push_back(std::move(held));
  counts_.add_open_bytes(streak.origin, bytes, rounds);
}

bool CommandLog::hold(std::span<const CommandId> users, std::shared_ptr<ReleasedMemory> memory,
                      bool starts_round) {
  std::uint64_t newest_open = 0;
  std::vector<std::uint64_t> earlier_open;
  bool is_unwaited = false;
  for (auto user = users.rbegin(); user != users.rend(); ++user) {
    const std::uint64_t number = user->number();
    Streak* streak = streaks_.find(number);
    if (streak != nullptr && number >= streak->unwaited_from && !std::exchange(is_unwaited, true)) {
      streak = &end_streak_at(*streak, number);
      extras_of(*streak).unwaited_bytes += memory->bytes();
      counts_.add_unwaited_bytes(streak->origin, memory->bytes());
    }
    if (memory->is_destroyed()) continue;
    if (streak != nullptr && number >= streak->open_from) {
      if (newest_open != 0) earlier_open.push_back(number);
      newest_open = std::max(newest_open, number);
    } else if (may_be_unfinished(number)) {
      memory->may_stay_in_use();
    }
  }
  if (newest_open == 0) return is_unwaited;

  std::ranges::reverse(earlier_open);
  attach(*streaks_.find(newest_open), {std::move(memory), std::move(earlier_open), starts_round});
  return true;
}

Work CommandLog::open_from(std::uint64_t number) {
  if (number <= closed_before_) return open();
  Work work{std::min(next_ - number, open().commands), open().bytes};
  if (work.bytes == 0) return work;

  if (std::exchange(summed_before_, number) != number) {
    summed_bytes_ = 0;
    streaks_.for_each(closed_before_, number, [&](const Streak& streak) {
      if (!streak.extras || streak.end > number) return;
      for (const Held& held : streak.extras->held) summed_bytes_ += held.memory->bytes();
    });
  }
  const std::uint64_t later = outlined_before_ - std::min(outlined_before_, number);
  work.bytes -= summed_bytes_ + open_outline_.bytes_of_all_but(later);
  return work;
}

void CommandLog::note_callback(std::uint64_t number) {
  Streak* streak = find_open(number);
  if (streak == nullptr || streak->in_order) return;
  streak->has_callback = true;
  ++open_with_callback_;
}

void CommandLog::list_waits(const Streak& streak, Dependencies& list) const {
  if (!streak.extras) return;
  const EnqueueSites::Record& site = *streak.origin.site;
  for (const WaitEntry& wait : streak.extras->waits) {
    // A driver may end a command whose user event was released and never set.
    if (wait.is_inherited() || (wait.id.is_user_event() && streak.open_from == streak.end))
      continue;
    list.push_back({wait, queue_, wait.stack == site.stack ? site.kernel_name : 0});
  }
}

void CommandLog::list_dependencies(Awaited awaited, std::uint64_t& listed_before,
                                   Dependencies& list) {
  const std::uint64_t number = awaited.id.number();
  const bool in_order = record_.in_order != 0;
  const Streak* own = nullptr;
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
  streaks_.for_each(listed_before, end, [&](const Streak& streak) { list_waits(streak, list); });
  listed_before = std::max(listed_before, end);
  if (own != nullptr && number >= listed_before) list_waits(*own, list);
  if (awaited.scope == Awaited::Scope::command || number != next_) return;
  for (const WaitEntry& wait : order_.trailing_waits()) {
    if (!wait.is_inherited()) list.push_back({wait, queue_});
  }
}

void CommandLog::list_gates(std::uint64_t number, std::vector<CommandId>& events) {
  if (!is_open(number)) return;
  const Streak* streak = find_open(number);
  all_.user_events.list_gates(queue_, number, streak != nullptr ? streak->follows : 0, events);
  if (streak == nullptr || streak->in_order || !streak->extras) return;
  for (const WaitEntry& wait : streak->extras->waits) {
    if (wait.id.is_user_event()) events.push_back(wait.id);
  }
}

bool CommandLog::names_pending_user_event(const Streak& streak) const {
  return streak.extras && std::ranges::any_of(streak.extras->waits, [&](const WaitEntry& wait) {
           return wait.names_user_event() && all_.user_events.is_pending(wait.id);
         });
}

bool CommandLog::waits_for_pending_user_event() {
  bool waits = false;
  streaks_.for_each(
      0, next_, [&](const Streak& streak) { waits = waits || names_pending_user_event(streak); });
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

// Two sorts of command keep their streaks, since news of each alone may still come: those with a
// callback of their own, and those that a user event may abort.
CLLEAK_RARE_PATH void CommandLog::outline_oldest_streaks() {
  outlined_from_ = waited_before();
  bool has_lost_waits = false;
  std::size_t left = streaks_.size() / 2;
  streaks_.for_each(0, next_, [&](Streak& streak) {
    if (left == 0) return;
    --left;
    if ((streak.has_callback && streak.open_from < streak.end) || names_pending_user_event(streak))
      return;
    outlined_before_ = std::max(outlined_before_, streak.end);
    has_lost_waits = outline(streak) || has_lost_waits;
    streaks_.remove(streak);
  });
  streaks_left_by_outlining_ = streaks_.size();
  summed_before_ = 0;
  if (has_lost_waits) all_.lose_track();
}

// Returns whether the queue's order is not enough to tell what a wait for the streak reaches.
bool CommandLog::outline(Streak& streak) {
  bool has_other_queue = false;
  Outline::Share open{streak.origin, {streak.end - streak.open_from, 0}};
  Outline::Share unwaited{streak.origin, {streak.end - streak.unwaited_from, 0}};
  if (const std::unique_ptr<Extras> extras = std::move(streak.extras)) {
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
      if (open.work.commands != 0) open_outline_.add_dependency(streak.first, wait.id);
      unwaited_outline_.add_dependency(streak.first, wait.id);
    }
  }
  open_outline_.add(open);
  unwaited_outline_.add(unwaited);
  return has_other_queue || !streak.in_order;
}

}  // namespace clleak::layer
