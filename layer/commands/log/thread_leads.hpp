#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "layer/commands/log/command.hpp"

namespace clleak::layer {

// How far each thread is ahead of the program's waits. The caller provides the lock.
//
// Sixteen threads that each call clFinish every 1,000 commands have a lead of 1,000, not 16,000:
// none of them can run away. Nothing holds back threads that never wait, so those are added up.
//
// A program may have thousands of threads. So the leads that stand still are *filed*: they are kept
// added up and sorted, and `sum_up` visits only the others.
class ThreadLeads {
 public:
  struct Lead {
    Work unwaited{};
    Work peak{};
    bool has_enqueued = false;
    bool has_waited = false;
    bool is_filed = true;
  };

  struct Summary {
    Work lead{};  // the highest
    Work peak{};
    std::uint64_t sole_thread = 0;  // if only one has enqueued
    bool sole_thread_has_waited = false;
  };

  // It stays valid while the thread has unwaited commands. Until the next call of this, the caller
  // may change it directly.
  Lead& for_enqueue(std::uint64_t thread);
  // For any other change.
  Work& to_change(Lead& lead) {
    if (lead.is_filed) take_out(lead);
    return lead.unwaited;
  }
  void count_wait(std::uint64_t thread);
  // The peaks stay.
  void forget_threads();

  // The lead that the thread is judged by, as of the last `sum_up`.
  [[nodiscard]] Work of(std::uint64_t thread) const;
  // Call it before any lead falls, or the peak is missed.
  Summary sum_up();

 private:
  void take_out(Lead& lead);
  void file(Lead& lead);
  void drop_idle_threads();

  std::map<std::uint64_t, Lead> leads_;
  std::size_t size_after_drop_ = 0;
  std::vector<Lead*> unfiled_;
  Lead* newest_ = nullptr;  // of the last thread to enqueue; it is never filed
  std::multiset<std::uint64_t> filed_commands_;
  std::multiset<std::uint64_t> filed_bytes_;
  std::size_t enqueuing_threads_ = 0;
  std::uint64_t sum_of_their_ids_ = 0;  // with one such thread, that is its id
  // These three are of the threads that have never waited.
  Work filed_sum_{};
  Work sum_{};
  Work peak_of_sum_{};
  Work peak_of_one_{};
};

}  // namespace clleak::layer
