#include "layer/commands/asking/questions.hpp"

#include <algorithm>

namespace clleak::layer {

Plan Questions::plan() {
  const bool sample_is_due = samples_.is_due(load_.progress(), rules_);
  if (asking_ == Asking::is_harmless) {
    const bool polls = looks_deep();
    return {polls && has_new_sample_ ? Occasion::poll : Occasion::none, true,
            polls && sample_is_due};
  }
  return {one_answer_can_prove_backlog() ? Occasion::backlog : Occasion::none, false,
          sample_is_due && !waits_for_flush_};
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
  if (asking_ == Asking::is_harmless || record_.is_settled != 0 ||
      record_.load.proven.commands != 0)
    return {};
  const std::uint64_t number = samples_.first_from(log_.closed_before());
  if (number == 0) return {};
  // A queue that has nearly all the load is asked for its own sake, if at all.
  const Work work = log_.open_from(number);
  return {std::min(work.commands, rules_.commands.threshold() / 4 * 3),
          std::min(work.bytes, rules_.bytes.threshold() / 4 * 3)};
}

void Questions::add_sample(const KeptEvent& kept, std::vector<KeptEvent>& spent) {
  take_spent_samples(spent);
  samples_.add(kept, load_.progress(), spent);
  has_new_sample_ = true;
}

void Questions::take_spent_samples(std::vector<KeptEvent>& spent) {
  samples_.take_if([&](std::uint64_t number) { return waits_for_flush_ || !log_.is_open(number); },
                   spent);
}

bool Questions::count_flush(std::uint64_t position) {
  flushed_before_ = std::max(flushed_before_, position);
  waits_for_flush_ = false;
  return asking_ == Asking::may_flush && has_new_sample_;
}

// A question that may flush is about a command that nothing has flushed yet. An older one may have
// finished only because of the layer's last question. Asking about each of those in turn would
// flush again and again, and so cure the program.
std::uint64_t Questions::first_to_ask_about(Occasion occasion) const {
  return std::max(log_.closed_before(), occasion == Occasion::backlog ? flushed_before_ : 0);
}

KeptEvent Questions::take_sample(Occasion occasion) {
  const KeptEvent kept = samples_.take_from(first_to_ask_about(occasion));
  if (occasion == Occasion::poll || occasion == Occasion::flush) has_new_sample_ = false;
  return kept;
}

void Questions::note_ended(Occasion occasion, bool was_open) {
  if (occasion == Occasion::poll) ++(was_open ? record_.callbacks_missed : record_.callbacks_seen);
  if (occasion != Occasion::backlog && occasion != Occasion::spread_backlog) return;
  record_.drained_by_question = 1;
  flushed_before_ = log_.next();
  samples_.want_next();
}

Work Questions::note_unfinished(Occasion occasion, const KeptEvent& kept) {
  // There the callbacks say all that this answer does.
  if (occasion == Occasion::poll || !log_.is_open(kept.id.number())) return {};
  if (occasion != Occasion::flush) flushed_before_ = log_.next();
  if (occasion == Occasion::backlog) {
    record_.is_settled = 1;
    waits_for_flush_ = true;
  }
  if (record_.in_order == 0) record_.proof_is_sampled = 1;
  const Work unfinished = log_.open_from(kept.id.number());
  load_.note_answer(unfinished);
  return unfinished;
}

}  // namespace clleak::layer
