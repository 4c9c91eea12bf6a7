#include "tools/cli/run/run_folder.hpp"

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

#include "clleak/shared/run_protocol.hpp"
#include "tools/cli/read/ledger_files.hpp"
#include "tools/cli/read/ledger_reader.hpp"

namespace clleak {

RunFolder::RunFolder() {
  try {
    const std::string user_folder = make_user_folder();
    remove_stale_ledgers(user_folder);
    path_ = user_folder + "/" + run_folder_prefix + "XXXXXX";
    if (::mkdtemp(path_.data()) == nullptr) throw_system_error(user_folder);
  } catch (const std::system_error& problem) {
    problem_ = std::string("cannot make a folder for the ledgers (TMPDIR chooses where): ") +
               problem.what();
    path_.clear();
    return;
  }
  lock_ = open_file(path_, O_RDONLY);
  notices_ = notice_socket();
  const NoticeAddress address(path_);
  if (::flock(lock_.get(), LOCK_EX) != 0 ||
      ::bind(notices_.get(), address.get(), address.size()) != 0) {
    const int error = errno;
    ::rmdir(path_.c_str());
    throw_system_error("cannot set up " + path_, error);
  }
}

// It stays if a running process still has a ledger there.
RunFolder::~RunFolder() { ::rmdir(path_.c_str()); }

std::string RunFolder::problem() const {
  if (path_.empty()) return problem_;
  return ::access(path_.c_str(), F_OK) == 0
             ? ""
             : path_ + " was removed during the run, with its ledgers";
}

void RunFolder::take_notices() {
  Notice notice{};
  while (::recv(notices_.get(), &notice, sizeof notice, 0) == sizeof notice) {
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
    if (!is_locked(open_file(path, O_RDONLY)) || snapshots.back().process.ended == Ending::exit) {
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
  for (const std::string& path : ended_ledgers_) ::unlink(path.c_str());
}

}  // namespace clleak
