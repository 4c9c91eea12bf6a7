#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "common/platform/inlining.hpp"
#include "layer/commands/checkers/source_sampler.hpp"
#include "layer/commands/log/command.hpp"
#include "layer/objects/handle.hpp"
#include "layer/objects/range_map.hpp"

namespace clleak::layer {

// A command, and some host memory that it reads or writes.
struct Transfer {
  CommandId id;
  AddressRange range;
  std::uint64_t bytes = 0;  // fewer than the range has, if that has gaps
  ledger::Index stack = 0;
  ObjectType type = ObjectType::buffer;
  // For a read:
  std::uint64_t device_side = 0;  // a hash of the place that it reads from, or 0
  std::uint64_t call_number = 0;
  // For a source:
  bool is_in_doubt = false;  // the program may have waited, and so may change it
  bool has_sample = false;   // it has none while a user event holds the command up
  HostSample sample{};
};

// Transfers by their command and by their memory. The caller provides the lock.
//
// Most often a row of writes on one queue is followed by one wait for them all. So the newest
// transfers are only a *batch* in a vector, and get into the trees when something searches them.
class TransferSet {
 public:
  [[nodiscard]] std::size_t size() const { return by_command_.size() + batch_.size(); }

  void add(const Transfer& transfer) {
    if (!batch_.empty() && (batch_.back().id.queue() != transfer.id.queue() ||
                            batch_.back().id.number() > transfer.id.number()))
      file_batch();
    batch_.push_back(transfer);
  }

  // Null if none overlaps the range.
  const Transfer* find(AddressRange range) {
    const Entry* found = by_address().find(range, [](Entry) { return true; });
    return found != nullptr ? &(*found)->second : nullptr;
  }

  void erase_overlapping(AddressRange range, auto select) {
    by_address().erase_if(range, [&](Entry entry) {
      if (!select(entry->second)) return false;
      drop(entry);
      return true;
    });
  }

  // `select` gets the transfers of those commands, oldest first.
  void erase_among(const CommandSpan& commands, auto select) {
    const bool meets_batch = !batch_.empty() && batch_.front().id.queue() == commands.queue &&
                             batch_.front().id.number() < commands.end;
    if (meets_batch &&
        (batch_.front().id.number() < commands.first || batch_.back().id.number() >= commands.end))
      file_batch();
    const std::uint64_t end = CommandId(commands.queue, commands.end).bits();
    for (auto entry = by_command_.lower_bound(CommandId(commands.queue, commands.first).bits());
         entry != by_command_.end() && entry->first < end;) {
      const auto here = entry++;
      if (!select(here->second)) continue;
      if (by_address_.size() != 0) by_address_.erase(here->second.range, id_of(here));
      drop(here);
    }
    if (!meets_batch) return;
    for (Transfer& transfer : batch_) {
      if (!select(transfer)) file(transfer);
    }
    batch_.clear();
  }

 private:
  using ByCommand = std::multimap<std::uint64_t, Transfer>;
  using Entry = ByCommand::iterator;

  CLLEAK_SIDE_PATH void file(const Transfer& transfer) {
    if (spare_.empty()) drop(by_command_.emplace(0, transfer));
    spare_.back().key() = transfer.id.bits();
    spare_.back().mapped() = transfer;
    const auto added = by_command_.insert(by_command_.end(), std::move(spare_.back()));
    spare_.pop_back();
    if (by_address_.size() != 0) by_address_.add(transfer.range, id_of(added), added);
  }

  void file_batch() {
    for (const Transfer& transfer : batch_) file(transfer);
    batch_.clear();
  }

  // Some nodes are kept, so that reads, and writes on several queues, need no malloc and free.
  void drop(Entry entry) {
    if (auto node = by_command_.extract(entry); spare_.size() < 1024)
      spare_.push_back(std::move(node));
  }

  static std::uint64_t id_of(Entry entry) { return reinterpret_cast<std::uintptr_t>(&*entry); }

  // It is filled at the first search, since a program that only writes makes none.
  RangeMap<Entry>& by_address() {
    file_batch();
    if (by_address_.size() != 0) return by_address_;
    for (auto entry = by_command_.begin(); entry != by_command_.end(); ++entry)
      by_address_.add(entry->second.range, id_of(entry), entry);
    return by_address_;
  }

  std::vector<Transfer> batch_;  // of one queue, in order
  ByCommand by_command_;
  std::vector<ByCommand::node_type> spare_;
  RangeMap<Entry> by_address_;
};

}  // namespace clleak::layer
