#include "tools/cli/run/run_folder.hpp"

#include <algorithm>

#include <stdexcept>

#include "common/ledger/folder.hpp"
#include "common/platform/sockets.hpp"
#include "tools/cli/read/ledger_files.hpp"
#include "tools/cli/read/ledger_reader.hpp"

namespace clleak {

RunFolder::RunFolder() {
  try {
    const std::string user_folder = make_user_folder();
    remove_stale_ledgers(user_folder);
    path_ = make_unique_folder(user_folder + "/" + run_folder_prefix);
  } catch (const std::system_error& problem) {
    problem_ = std::string("cannot make a folder for the ledgers (TMPDIR chooses where): ") +
               problem.what();

    return;
  }
  lock_ = open_file(path_, OpenFor::reading);
  if (lock_file(lock_)) notices_ = listen_for_datagrams(notice_socket_name(path_));
  if (!notices_) {
    const int error = errno;
    remove_folder_if_empty(path_);
    throw_system_error("cannot set up " + path_, error);
  }
}

// It stays if a running process still has a ledger there.
RunFolder::~RunFolder() { remove_folder_if_empty(path_); }

std::string RunFolder::problem() const {
  if (path_.empty()) return problem_;
  return file_exists(path_) ? "" : path_ + " was removed during the run, with its ledgers";
}

void RunFolder::take_notices() {
  Notice notice{};
  while (receive_datagram(notices_, std::as_writable_bytes(std::span(&notice, 1)))) {
    if (notice.ledger_error != 0) unrecorded_.push_back(notice);
  }
}

std::vector<Snapshot> RunFolder::collect() {
  std::vector<Snapshot> snapshots;
  for (const std::string& path : ledgers_in(path_)) {
    try {
      snapshots.push_back(read_ledger(path));
    } catch (const std::runtime_error& problem) {
      Snapshot& unread = snapshots.emplace_back();
      unread.process.pid = pid_of_ledger(path);
      unread.missing_ledger = problem.what();
    }
    if (!is_locked(open_file(path, OpenFor::reading)) ||
        snapshots.back().process.ended == Ending::exit) {
      ended_ledgers_.push_back(path);
    }
  }
  std::ranges::stable_sort(snapshots, {}, &Snapshot::started);

  take_notices();
  for (const Notice& notice : unrecorded_)
    snapshots.push_back(snapshot_without_ledger(notice.pid, notice.ledger_error));
  notices_.reset();
  lock_.reset();
  return snapshots;
}

void RunFolder::discard_reported() const {
  for (const std::string& path : ended_ledgers_) remove_file(path);
}

}  // namespace clleak
