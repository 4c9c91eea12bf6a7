#include "tools/cli/run/run_folder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <this_system/traits.hpp>
#include <utility>

#include "common/ledger/folder.hpp"
#include "common/platform/clock.hpp"
#include "common/platform/datagrams.hpp"
#include "common/platform/processes.hpp"
#include "tools/cli/read/ledger_files.hpp"
#include "tools/cli/read/ledger_packing.hpp"
#include "tools/cli/read/ledger_reader.hpp"

namespace clleak {
namespace {

void add_gap_for(const Notice& miss, const std::vector<Snapshot>& snapshots, RunExtras& extras) {
  const bool has_ledger = std::ranges::any_of(
      snapshots, [&](const Snapshot& snapshot) { return snapshot.process.pid == miss.pid; });
  if (has_ledger && miss.topic != Notice::Topic::missed_calls) return;
  const std::string_view name = miss.file.data();
  std::string gap =
      miss.topic == Notice::Topic::missed_process
          ? fmt::format(
                "clleak cannot get into process {} ({}), which may be 32-bit or sandboxed, "
                "so what it and its children did with OpenCL is not in this report",
                miss.pid, name)
          : fmt::format(
                "process {} used OpenCL through {}, by a way that clleak does not reach, "
                "so those calls are not in this report",
                miss.pid, name);
  if (std::ranges::count(extras.gaps, gap) == 0) extras.gaps.push_back(std::move(gap));
}

}  // namespace

RunFolder::RunFolder(const std::string& layer) {
  try {
    const std::string user_folder = make_user_folder();
    remove_stale_ledgers(user_folder);
    path_ = make_unique_folder(user_folder + "/" + run_folder_prefix_of(this_process()));
  } catch (const std::system_error& problem) {
    problem_ = fmt::format("cannot make a folder for the ledgers ({} chooses where): {}",
                           this_system::temporary_variable, problem.what());
    return;
  }
  lock_ = hold_folder(path_);
  if (lock_) notices_ = listen_for_datagrams(notice_socket_name(path_));
  if (!notices_) {
    const int error = errno;
    lock_.reset();
    remove_folder_if_empty(path_);
    throw_system_error("cannot set up " + path_, error);
  }
  doorbell_.emplace(layer, path_).listen();
}

// It stays if a running process still has a ledger there.
RunFolder::~RunFolder() {
  lock_.reset();
  remove_folder_if_empty(path_);
}

std::string RunFolder::problem() const {
  if (path_.empty()) return problem_;
  return file_exists(path_) ? "" : path_ + " was removed during the run, with its ledgers";
}

void RunFolder::note_file(const std::string& file) {
  if (known_.insert(file).second && file.ends_with(ledger_extension)) open_.insert(file);
}

// A process with a network namespace of its own can send no notice.
void RunFolder::look_for_ledgers() {
  for (const std::string& ledger : ledgers_in(path_)) note_file(ledger);
  last_look_ = std::chrono::steady_clock::now();
}

bool RunFolder::take_notices() {
  bool any = false;
  Notice notice{};
  while (receive_datagram(notices_, std::as_writable_bytes(std::span(&notice, 1)))) {
    any = true;
    notice.file.back() = '\0';
    if (notice.topic == Notice::Topic::no_ledger) unrecorded_.push_back(notice);
    if (notice.topic >= Notice::Topic::missed_process) misses_.push_back(notice);
    if (notice.topic == Notice::Topic::new_file) note_file(path_ + "/" + notice.file.data());
  }
  if (doorbell_) doorbell_->has_rung();
  if (std::chrono::steady_clock::now() - last_look_ > std::chrono::milliseconds(150))
    look_for_ledgers();
  return any;
}

void RunFolder::pack_ended(const std::function<void(const std::string&)>& before_packing) {
  // Most runs have fewer, and are spared the work.
  constexpr std::size_t least_to_pack = 3;
  const bool packs = open_.size() >= least_to_pack;
  std::erase_if(open_, [&](const std::string& ledger) {
    // It is made first, and gets its lock before its size.
    const std::optional<FileStatus> status = file_status(ledger);
    if (status && (status->size == 0 || is_locked(open_file(ledger, OpenFor::reading))))
      return false;
    ended_at_.try_emplace(ledger, wall_clock_nanoseconds());
    if (!packs) return false;
    before_packing(ledger);
    pack_ledger(ledger);
    return true;
  });
}

std::vector<Snapshot> RunFolder::collect(RunExtras& extras) {
  std::vector<Snapshot> snapshots;
  for (const std::string& path : ledgers_in(path_)) {
    try {
      Snapshot& snapshot = snapshots.emplace_back(read_ledger(path));
      if (std::exchange(snapshot.end_is_unknown, false) && ended_at_.contains(path))
        snapshot.alive_until = ended_at_.at(path);
    } catch (const std::runtime_error& problem) {
      Snapshot& unread = snapshots.emplace_back();
      unread.process.pid = pid_of_ledger(path);
      unread.missing_ledger = problem.what();
    }
    if (!is_locked(open_file(path, OpenFor::reading)) ||
        snapshots.back().process.ended == Ending::exit) {
      reported_.push_back(path);
    }
  }
  std::ranges::stable_sort(snapshots, {}, &Snapshot::started);
  std::ranges::move(read_inner_reports(path_, extras), std::back_inserter(reported_));

  take_notices();
  for (const Notice& notice : unrecorded_)
    snapshots.push_back(snapshot_without_ledger(notice.pid, notice.error));
  for (const Notice& miss : misses_) add_gap_for(miss, snapshots, extras);
  for (const std::string& file : known_) {
    if (file_exists(file) || !problem().empty()) continue;
    extras.add_loss(fmt::format("the record of process {} was removed during the run: {}",
                                pid_of_ledger(file), file));
  }
  if (doorbell_ && doorbell_->has_rung()) {
    extras.add_loss(
        "a process used OpenCL in a sandbox that hides " + path_ +
        ", so it is not in this report; if it could keep a ledger, it prints its own on stderr");
  }
  doorbell_.reset();
  notices_.reset();
  lock_.reset();
  return snapshots;
}

void RunFolder::discard_reported() const {
  for (const std::string& path : reported_) remove_file(path);
}

}  // namespace clleak
