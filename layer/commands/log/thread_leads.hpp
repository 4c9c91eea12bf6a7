#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <utility>

#include "layer/commands/log/command.hpp"

namespace clleak::layer {

// How far each thread is ahead of the program's waits. The caller provides the lock.
//
// Sixteen threads that each call clFinish every 1,000 commands have a lead of 1,000, not 16,000:
// none of them can run away. Nothing holds back threads that never wait, so those are added up.
class ThreadLeads {
 public:
  struct Lead {
    Work unwaited{};
    Work peak{};
    bool has_enqueued = false;
    bool has_waited = false;
  };

  // It stays valid while the thread has unwaited commands.
  Lead& for_enqueue(std::uint64_t thread) {
    Lead& lead = leads_[thread];
    lead.has_enqueued = true;
    return lead;
  }

  void count_wait(std::uint64_t thread) {
    Lead& lead = leads_[thread];
    // It is now judged on its own, so it leaves the sum, and the sum's peak too.
    if (!std::exchange(lead.has_waited, true)) {
      peak_of_sum_.commands -= std::min(peak_of_sum_.commands, lead.peak.commands);
      peak_of_sum_.bytes -= std::min(peak_of_sum_.bytes, lead.peak.bytes);
    }
    // A program may go through threads without end.
    constexpr std::size_t most_idle = 64;
    if (leads_.size() > most_idle)
      std::erase_if(leads_, [](const auto& entry) { return entry.second.unwaited.commands == 0; });
  }

  // The peaks stay.
  void forget_threads() { leads_.clear(); }

  // The lead that the thread is judged by, as of the last `sum_up`.
  [[nodiscard]] Work of(std::uint64_t thread) const {
    const auto found = leads_.find(thread);
    return found != leads_.end() && found->second.has_waited ? found->second.unwaited : sum_;
  }

  struct Summary {
    Work lead{};  // the highest
    Work peak{};
    std::uint64_t sole_thread = 0;  // if only one has enqueued
    bool sole_thread_has_waited = false;
  };

  // Call it before any lead falls, or the peak is missed.
  Summary sum_up() {
    Summary summary;
    sum_ = {};
    int enqueuing_threads = 0;
    for (auto& [thread, lead] : leads_) {
      lead.peak.raise_to(lead.unwaited);
      peak_of_one_.raise_to(lead.unwaited);
      summary.lead.raise_to(lead.unwaited);
      if (!lead.has_waited) sum_ += lead.unwaited;
      if (!lead.has_enqueued) continue;
      summary.sole_thread = ++enqueuing_threads == 1 ? thread : 0;
      summary.sole_thread_has_waited = enqueuing_threads == 1 && lead.has_waited;
    }
    summary.lead.raise_to(sum_);
    peak_of_sum_.raise_to(sum_);
    summary.peak = peak_of_one_;
    summary.peak.raise_to(peak_of_sum_);
    return summary;
  }

 private:
  std::map<std::uint64_t, Lead> leads_;
  Work sum_{};  // of the threads that have never waited
  Work peak_of_one_{};
  Work peak_of_sum_{};
};

}  // namespace clleak::layer
