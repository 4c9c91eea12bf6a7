#include "layer/commands/asking/questions.hpp"

#include <algorithm>

namespace clleak::layer {
namespace {

// How many samples lie within one threshold of a backlog, and so how fine the answers are.
constexpr std::uint64_t samples_per_threshold = 64;

}  // namespace

Plan Questions::plan(bool may_ask_every_queue) {
  if (!load_.is_still_far_ahead()) return {};
  Plan plan;
  if (state_.asking == Asking::is_harmless) {
    const bool polls = looks_deep();
    plan = {polls && state_.has_new_sample ? Occasion::poll : Occasion::none, true,
            polls && sample_is_due()};
  } else {
    plan = {one_answer_can_prove_backlog() ? Occasion::backlog : Occasion::none, false,
            sample_is_due() && !state_.waits_for_flush};
  }
  if (plan.question == Occasion::none && may_ask_every_queue && all_.claim_spread_question())
    plan.question = Occasion::spread_backlog;
  return plan;
}

bool Questions::sample_is_due() const {
  const auto has_moved = [&](const ledger::BacklogRule& rule) {
    const std::uint64_t step = std::max<std::uint64_t>(rule.threshold() / samples_per_threshold, 1);
    return rule.of(load_.progress()) - rule.of(state_.progress_at_sample) >= step * state_.spacing;
  };
  return state_.wants_sample || has_moved(rules_.commands) || has_moved(rules_.bytes);
}

// Early enough that a device which keeps up never seems near a threshold.
bool Questions::looks_deep() const {
  return log_.open().commands >= rules_.commands.threshold() / 4 ||
         log_.open().bytes > rules_.bytes.threshold() / 4;
}

bool Questions::one_answer_can_prove_backlog() {
  const ledger::Load& load = record_.load;
  const auto proves = [&](const Work& work) {
    const auto passes = [&](const ledger::BacklogRule& rule) {
      return rule.is_passed_by(rule.of(work), rule.unfinished(load).current.rising) &&
             rule.has_runaway_thread(load);
    };
    return passes(rules_.commands) || passes(rules_.bytes);
  };
  if (record_.is_settled != 0 || !proves(log_.open()) || proves(load.proven)) return false;
  const std::uint64_t number = samples_.first_from(first_to_ask_about(Occasion::backlog));
  return number != 0 && proves(log_.open_from(number));
}

Work Questions::provable() {
  if (state_.asking == Asking::is_harmless || record_.is_settled != 0 ||
      record_.load.proven.commands != 0)
    return {};
  const std::uint64_t number = samples_.first_from(log_.closed_before());
  if (number == 0) return {};
  // A queue that has nearly all the load is asked for its own sake, if at all.
  const Work work = log_.open_from(number);
  return {std::min(work.commands, rules_.commands.threshold() / 4 * 3),
          std::min(work.bytes, rules_.bytes.threshold() / 4 * 3)};
}

bool Questions::offer_free_question(std::uint64_t position) {
  load_.count_flush();
  state_.asked_before = std::max(state_.asked_before, position);
  state_.waits_for_flush = false;
  return state_.asking == Asking::may_flush && state_.has_new_sample && load_.is_still_far_ahead();
}

std::vector<KeptEvent> Questions::add_sample(const KeptEvent& kept) {
  std::vector<KeptEvent> spent = take(Events::spent);
  if (samples_.size() == 0) state_.spacing = 1;
  samples_.add(kept);
  state_.progress_at_sample = load_.progress();
  state_.wants_sample = false;
  keeps_ = state_.has_new_sample = true;
  if (samples_.size() > 2 * samples_per_threshold) {
    state_.spacing *= 2;
    bool stays = false;
    samples_.take_if([&](std::uint64_t) { return !(stays = !stays); }, spent);
  }
  return spent;
}

// A question that may flush is about a command that nothing has flushed yet. An older one may have
// finished only because of the layer's last question. Asking about each of those in turn would
// flush again and again, and so cure the program.
std::uint64_t Questions::first_to_ask_about(Occasion occasion) const {
  return std::max(log_.closed_before(), occasion == Occasion::backlog ? state_.asked_before : 0);
}

KeptEvent Questions::take_sample(Occasion occasion) {
  if (occasion == Occasion::spread_backlog && provable().commands == 0) return {};
  if (occasion == Occasion::release &&
      (state_.asking == Asking::is_harmless || record_.in_order == 0 || record_.is_settled != 0 ||
       !load_.is_still_far_ahead()))
    return {};
  if (occasion == Occasion::poll || occasion == Occasion::flush) state_.has_new_sample = false;
  return samples_.take_from(first_to_ask_about(occasion));
}

void Questions::note_ended(Occasion occasion, CommandId id) {
  if (!is_of_open_queue(id)) return;
  if (occasion == Occasion::poll)
    ++(log_.is_open(id.number()) ? record_.callbacks_missed : record_.callbacks_seen);
  if (occasion != Occasion::backlog && occasion != Occasion::spread_backlog) return;
  record_.drained_by_question = 1;
  state_.asked_before = log_.next();
  state_.wants_sample = true;
}

KeptEvent Questions::note_unfinished(Occasion occasion, const KeptEvent& kept, Work& proven) {
  if (!is_of_open_queue(kept.id)) return kept;
  samples_.add(kept);
  keeps_ = true;
  // There the callbacks say all that this answer does.
  if (occasion == Occasion::poll || !log_.is_open(kept.number())) return {};
  if (occasion != Occasion::flush) state_.asked_before = log_.next();
  if (occasion == Occasion::backlog) {
    record_.is_settled = 1;
    state_.waits_for_flush = true;
  }
  if (record_.in_order == 0) record_.proof_is_sampled = 1;
  const Work unfinished = log_.open_from(kept.number());
  load_.note_answer(unfinished);
  proven.raise_to(unfinished);
  return {};
}

// Only the newest few are kept. If the program frees the memory of an older command too soon, the
// driver cannot be asked for proof, and the finding is only a warning.
KeptEvent Questions::add_allocation_user(const KeptEvent& kept) {
  constexpr std::size_t most = 16;
  allocation_users_.add(kept);
  keeps_ = true;
  return allocation_users_.size() > most ? allocation_users_.take_from(0) : KeptEvent{};
}

KeptEvent Questions::take_allocation_user(std::uint64_t number) {
  const bool is_kept = allocation_users_.first_from(number) == number;
  return is_kept ? allocation_users_.take_from(number) : KeptEvent{};
}

std::vector<KeptEvent> Questions::take(Events which) {
  std::vector<KeptEvent> taken;
  const bool all_samples = which != Events::spent || state_.waits_for_flush;
  samples_.take_if([&](auto number) { return all_samples || !log_.is_open(number); }, taken);
  allocation_users_.take_if(
      [&](auto number) { return which == Events::all || !log_.may_be_unfinished(number); }, taken);
  if (samples_.size() == 0) state_.wants_sample = true;
  keeps_ = samples_.size() + allocation_users_.size() != 0;
  return taken;
}

}  // namespace clleak::layer
