#pragma once

#include <string>
#include <vector>

#include "common/ledger/run_protocol.hpp"
#include "common/platform/files.hpp"
#include "tools/cli/read/snapshot.hpp"

namespace clleak {

// Where the processes of one run keep their ledgers.
class RunFolder {
 public:
  RunFolder();
  RunFolder(const RunFolder&) = delete;
  RunFolder& operator=(const RunFolder&) = delete;
  ~RunFolder();

  [[nodiscard]] const std::string& path() const { return path_; }

  // Readable when a layer has something to say, until `take_notices`.
  [[nodiscard]] int notices() const { return notices_.get(); }
  void take_notices();

  // Every process so far, oldest first, with those that could not be recorded. From now on, one
  // that is still running will report for itself.
  std::vector<Snapshot> collect();

  // Removes the ledgers of the collected processes that had ended.
  void discard_reported() const;

  // Why it cannot have the ledgers, if that is so: it could not be made, or has been removed.
  [[nodiscard]] std::string problem() const;

 private:
  std::string path_;  // empty if it could not be made
  std::string problem_;
  UniqueFd lock_;
  UniqueFd notices_;
  std::vector<Notice> unrecorded_;
  std::vector<std::string> ended_ledgers_;
};

}  // namespace clleak
