// Reads ledgers again and again, and works out what changes.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tools/cli/analysis/acceptance.hpp"
#include "tools/cli/evidence/audit.hpp"

namespace clleak {

struct LiveObjects {
  std::string key;  // the same in every reading
  ObjectTotal objects;
  double per_second = 0;
  Stack stack;  // empty for all of a type
};

struct LiveQueue {
  std::string key;
  std::uint64_t depth = 0;
  bool is_proven = false;  // that all of those commands are unfinished
  std::uint64_t held_bytes = 0;
  double enqueued_per_second = 0;
  double finished_per_second = 0;
  std::vector<std::pair<double, std::uint64_t>> depths;  // by the share of the run that had passed
  Stack stack;                                           // of its busiest enqueue
};

struct LiveOwner {
  const char* name;
  std::uint64_t bytes = 0;
  double per_second = 0;
};

struct LiveProcess {
  Process process;
  std::uint64_t memory = 0;
  std::uint64_t age = 0;  // nanoseconds
  std::vector<Finding> findings;
  std::string problem{};  // why it cannot be read
  std::vector<LiveObjects> types{};
  std::vector<LiveQueue> queues{};
  std::vector<LiveObjects> sites{};
  std::vector<LiveOwner> owners{};  // under --heap
};

class Watch {
 public:
  // With no pid, all the user's audited processes. Throws if the pid has no ledger.
  Watch(std::optional<int> pid, const Options& options);

  // Rates cover the last few readings; at the first, the process's whole life.
  std::vector<LiveProcess> read();

 private:
  struct Reading {
    std::uint64_t age = 0;
    std::map<std::string, std::uint64_t> counters;
  };
  class Rates;

  LiveProcess read_one(const std::string& ledger, std::deque<Reading>& readings);

  std::optional<int> pid_;
  const Options& options_;
  Acceptance acceptance_;
  CallPaths paths_;
  std::map<std::string, std::deque<Reading>> readings_;  // by ledger
};

}  // namespace clleak
