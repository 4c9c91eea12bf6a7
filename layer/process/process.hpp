// The life of the audited process: start, fork and exit.
#pragma once

#include <atomic>
#include <exception>
#include <string>

#include "common/platform/inlining.hpp"
#include "common/platform/threads.hpp"
#include "layer/recorder/recorder.hpp"

namespace clleak::layer {

// Reads the options and opens the ledger. Call it once. `functions` is as in ledger::Header.
void start_process(std::string functions);

// Whether the options ask for one.
bool has_quarantine();

// The loader passes on no more calls.
void note_end_of_loader();

// On Linux, call it from the layer's destructor function. The report then runs after the
// destructors of all other libraries.
void schedule_last_exit_hook();
// On Windows, call this instead, as the ending process detaches the layer. It goes on recording.
void note_detach(ledger::Detach how) noexcept;

// A forked child records nothing until it creates or enqueues, and that call is a finding. Call it
// there if there is no recorder. `frame` is as for Stacks::capture_known.
void open_ledger_if_forked(const char* call, std::uintptr_t frame) noexcept;

namespace detail {
// Null if there is no ledger, and after the last exit hook. The object is never destroyed, since
// driver threads run until the process is gone.
inline std::atomic<Recorder*> recorder;

void say_warnings(Recorder& from);
}  // namespace detail

// Null if there is none. Work that may allocate, call the system or raise a warning must go through
// `record` instead.
inline Recorder* current_recorder() { return detail::recorder.load(std::memory_order_acquire); }

// As `record`, for work that leaves errno as it was by itself.
template <class Work>
void record_on(Recorder& recorder, Work&& work) noexcept {
  try {
    work(recorder);
    if (recorder.warnings.any()) detail::say_warnings(recorder);
  } catch (const std::exception&) {
    recorder.ledger.count_loss(ledger::Loss::calls);
  }
}

// Runs `work` on the recorder, if there is one. The program never sees it fail.
template <class Work>
void record(Work&& work) noexcept {
  Recorder* recorder = current_recorder();
  if (recorder == nullptr) return;
  const KeepErrno keep_errno;
  record_on(*recorder, work);
}

// Keeps the steps of one call on one recorder. A callback nested in the call may fork, and what was
// learned before that means nothing in the child's ledger.
class CallRecorder {
 public:
  // For a call that creates or enqueues.
  static CallRecorder even_after_fork(const char* call, std::uintptr_t frame) {
    if (const CallRecorder usual; usual.recorder_ != nullptr) [[likely]]
      return usual;
    open_ledger_if_forked(call, frame);
    return {};
  }

  template <class Work>
  void operator()(Work&& work) const noexcept {
    record([&](Recorder& recorder) {
      if (&recorder == recorder_) work(recorder);
    });
  }

  // The stack, or 0 if it is of another ledger than the present one.
  [[nodiscard]] Index if_current(Index stack) const {
    return current_recorder() == recorder_ ? stack : 0;
  }

  // Only for work that it runs.
  [[nodiscard]] Recorder& recorder() const { return *recorder_; }

  // The first step needs no check, if nothing has run since this was made. It must save errno.
  template <class Work>
  void first_step(Work&& work) const noexcept {
    if (recorder_ != nullptr) record_on(*recorder_, work);
  }

 private:
  Recorder* recorder_ = current_recorder();
};

}  // namespace clleak::layer
