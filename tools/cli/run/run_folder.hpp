#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/ledger/run_protocol.hpp"
#include "common/platform/files.hpp"
#include "tools/cli/read/run_extras.hpp"
#include "tools/cli/read/snapshot.hpp"

namespace clleak {

// Where the processes of one run keep their ledgers.
class RunFolder {
 public:
  explicit RunFolder(const std::string& layer);
  ~RunFolder();

  [[nodiscard]] const std::string& path() const { return path_; }

  // Readable when a process has something to say, until `take_notices`.
  [[nodiscard]] int notices() const { return notices_.get(); }
  // Call it several times a second in any case. Returns whether a ledger may have new warnings.
  bool take_notices();

  // The ledgers that have not been packed, as of the last notices.
  [[nodiscard]] const std::set<std::string>& open_ledgers() const { return open_; }
  // `before_packing` gets each ledger that is about to leave that list.
  void pack_ended(const std::function<void(const std::string&)>& before_packing);

  // Every process so far, oldest first, with those that could not be recorded. From now on, one
  // that is still running will report for itself.
  std::vector<Snapshot> collect(RunExtras& extras);

  // Removes the files of the collected processes that had ended.
  void discard_reported() const;

  // Why it cannot have the ledgers, if that is so: it could not be made, or has been removed.
  [[nodiscard]] std::string problem() const;

 private:
  void note_file(const std::string& file);
  void look_for_ledgers();

  std::string path_;  // empty if it could not be made
  std::string problem_;
  UniqueFd lock_;
  UniqueFd notices_;
  std::optional<Doorbell> doorbell_;
  std::vector<Notice> unrecorded_;
  std::vector<Notice> misses_;
  std::set<std::string> known_;  // every file that a process has made here
  std::set<std::string> open_;
  std::map<std::string, std::int64_t> ended_at_;  // by the wall clock, when each was first seen so
  std::chrono::steady_clock::time_point last_look_ = std::chrono::steady_clock::now();
  std::vector<std::string> reported_;
};

}  // namespace clleak
