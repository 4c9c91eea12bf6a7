#include "layer/commands/log/thread_leads.hpp"

#include <algorithm>
#include <utility>

#include "common/platform/inlining.hpp"

namespace clleak::layer {

CLLEAK_SIDE_PATH void ThreadLeads::take_out(Lead& lead) {
  unfiled_.push_back(&lead);
  lead.is_filed = false;
  const auto [commands, bytes] = lead.unwaited;
  if (commands != 0) filed_commands_.erase(filed_commands_.find(commands));
  if (bytes != 0) filed_bytes_.erase(filed_bytes_.find(bytes));
  if (!lead.has_waited) filed_sum_ -= lead.unwaited;
}

CLLEAK_SIDE_PATH void ThreadLeads::file(Lead& lead) {
  const auto [commands, bytes] = lead.unwaited;
  if (commands != 0) filed_commands_.insert(commands);
  if (bytes != 0) filed_bytes_.insert(bytes);
  if (!lead.has_waited) filed_sum_ += lead.unwaited;
  lead.is_filed = true;
}

ThreadLeads::Lead& ThreadLeads::for_enqueue(std::uint64_t thread) {
  newest_ = &leads_[thread];
  to_change(*newest_);
  if (!std::exchange(newest_->has_enqueued, true)) {
    ++enqueuing_threads_;
    sum_of_their_ids_ += thread;
  }
  return *newest_;
}

void ThreadLeads::count_wait(std::uint64_t thread) {
  Lead& lead = leads_[thread];
  // It is now judged on its own, so it leaves the sum, and the sum's peak too.
  if (!lead.has_waited) {
    to_change(lead);
    lead.has_waited = true;
    peak_of_sum_.commands -= std::min(peak_of_sum_.commands, lead.peak.commands);
    peak_of_sum_.bytes -= std::min(peak_of_sum_.bytes, lead.peak.bytes);
  }
  constexpr std::size_t most_idle = 64;
  if (leads_.size() > most_idle + 2 * size_after_drop_) drop_idle_threads();
}

// A program may go through threads without end.
CLLEAK_SIDE_PATH void ThreadLeads::drop_idle_threads() {
  std::erase_if(leads_, [&](const auto& entry) {
    const auto& [thread, lead] = entry;
    if (!lead.is_filed || lead.unwaited.commands != 0 || lead.unwaited.bytes != 0) return false;
    if (lead.has_enqueued) {
      --enqueuing_threads_;
      sum_of_their_ids_ -= thread;
    }
    return true;
  });
  size_after_drop_ = leads_.size();
}

void ThreadLeads::forget_threads() {
  ThreadLeads fresh;
  fresh.peak_of_one_ = peak_of_one_;
  fresh.peak_of_sum_ = peak_of_sum_;
  *this = std::move(fresh);
}

Work ThreadLeads::of(std::uint64_t thread) const {
  const auto found = leads_.find(thread);
  return found != leads_.end() && found->second.has_waited ? found->second.unwaited : sum_;
}

ThreadLeads::Summary ThreadLeads::sum_up() {
  for (Lead* lead : unfiled_) {
    lead->peak.raise_to(lead->unwaited);
    peak_of_one_.raise_to(lead->unwaited);
    if (lead != newest_) file(*lead);
  }
  unfiled_.assign(newest_ != nullptr ? 1 : 0, newest_);

  const auto highest = [](const auto& filed) { return filed.empty() ? 0 : *filed.rbegin(); };
  Summary summary{{highest(filed_commands_), highest(filed_bytes_)}, peak_of_one_};
  sum_ = filed_sum_;
  if (newest_ != nullptr) {
    summary.lead.raise_to(newest_->unwaited);
    if (!newest_->has_waited) sum_ += newest_->unwaited;
    if (enqueuing_threads_ == 1) {
      summary.sole_thread = sum_of_their_ids_;
      summary.sole_thread_has_waited = newest_->has_waited;
    }
  }
  summary.lead.raise_to(sum_);
  peak_of_sum_.raise_to(sum_);
  summary.peak.raise_to(peak_of_sum_);
  return summary;
}

}  // namespace clleak::layer
