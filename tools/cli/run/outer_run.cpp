#include "tools/cli/run/outer_run.hpp"

#include "common/ledger/folder.hpp"
#include "common/ledger/run_protocol.hpp"
#include "common/platform/clock.hpp"
#include "common/platform/processes.hpp"
#include "tools/cli/analysis/acceptance.hpp"
#include "tools/cli/analysis/grouping.hpp"
#include "tools/cli/output/json_report.hpp"

namespace clleak {

OuterRun::OuterRun() {
  const LauncherLink outer;
  if (!outer.exists()) return;
  const std::string path =
      outer.run_folder() + "/" +
      run_file_name(this_process(), monotonic_nanoseconds(), inner_report_extension);
  file_ = open_file(path, OpenFor::creating);
  if (!file_) {
    outer.tell_of_no_ledger(errno);
    return;
  }
  lock_file(file_);
  outer.tell_of_new_file(path);
}

void OuterRun::hand_over(const Report& report) const {
  if (!file_) return;
  Draft draft = ungrouped(report);
  accept_known_for_good(draft);
  write_without_signals(file_.get(), to_json_text(grouped(std::move(draft)), JsonLayout::compact));
}

}  // namespace clleak
