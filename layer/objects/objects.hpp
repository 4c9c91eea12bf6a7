#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "layer/ledger/ledger_writer.hpp"
#include "layer/objects/graveyard.hpp"
#include "layer/objects/tallies.hpp"

namespace clleak::layer {

using ledger::ObjectType;

// A handle and what the call takes it for. Every kind of cl_mem is an ObjectType::buffer here.
struct Handle {
  const void* address = nullptr;
  ObjectType type = ObjectType::link;
};

// Tells an object from a later one at the same address.
struct Identity {
  Handle handle;
  std::uint64_t tick = 0;
};

struct NewObject {
  Handle handle{};  // with its exact type
  Index stack = 0;
  std::uint64_t tick = 0;
  Index kernel_name = 0;
  std::uint64_t payload = 0;
  Handle parent{};                       // kept alive by the new object
  std::span<const Handle> also_keeps{};  // likewise
  bool adopted = false;
};

// The program's own reference count for each object, and who keeps whom alive. A handle that it
// does not know is ignored: the object may come from an extension.
class Objects {
 public:
  using OnGone = std::function<void(const ledger::ObjectRecord&)>;

  // `on_gone` gets each record that has been dropped, with no lock held.
  Objects(LedgerWriter& ledger, OnGone on_gone) : ledger_(ledger), on_gone_(std::move(on_gone)) {}

  // Replaces any record at the same address, since drivers reuse addresses at once.
  void add(const NewObject& object);

  // A copy of its record.
  std::optional<ledger::ObjectRecord> find(Handle handle);
  void clear_payload(Handle handle);

  // The object whose memory it is: itself, or what it is a sub-buffer or a view of.
  std::optional<Identity> storage_of(Handle handle);
  // Returns the use before this one, or 0. `mappings` is 1 for a map and -1 for an unmap.
  std::uint64_t exchange_last_use(Identity storage, std::uint64_t ticket, int mappings = 0);
  void mark_watched(Handle handle);

  // The record, in use or not, that makes it wrong to pass this handle: a live one of another type,
  // or a dead one. A
  // release is wrong even if the handle is on loan.
  std::optional<ledger::ObjectRecord> find_fault(Handle handle, bool to_release);
  // The driver has given the program this handle, with no reference.
  void lend(Handle handle, ledger::Loan loan);

  // Returns whether the handle is known.
  bool retain(Handle handle, Index stack = 0);

  // A release is counted before the driver sees it, as another thread may get the same address
  // straight after. Pass a result other than 0 to end_release, which undoes a refused release.
  Index begin_release(Handle handle, Index stack = 0);
  void end_release(Index index, bool succeeded, Index stack = 0);

 private:
  // Threads that work on different objects rarely meet on one lock.
  struct alignas(64) Shard {
    std::mutex mutex;
    std::vector<Index> buckets = std::vector<Index>(16);
    std::size_t size = 0;
    Index free = 0;
    Graveyard graves;  // still in the index
    Tallies tallies;
  };

  [[nodiscard]] ledger::ObjectRecord& at(Index index) const {
    return ledger_.at<ledger::ObjectRecord>(index);
  }
  Shard& shard_of(std::uint64_t address);
  template <class Work>
  auto with_record(Handle handle, Work work);

  // These need the shard's lock.
  Index& slot_for(Shard& shard, std::uint64_t address);
  void remove_from_index(Shard& shard, Index index);
  void add_to_index(Shard& shard, Index index);
  Index publish(Shard& shard, ledger::ObjectRecord content);
  void bury(Shard& shard, Index index);
  void clear_grave(Shard& shard, Index index);

  void set_references(ledger::ObjectRecord& record, std::uint32_t count);

  Index pin(Handle handle);
  Index pin_all(std::span<const Handle> handles, std::uint64_t owner);
  void unpin(Index index);
  void unpin(Index index, Shard& shard, std::unique_lock<std::mutex>& lock);
  void let_go_of(const ledger::ObjectRecord& record);

  LedgerWriter& ledger_;
  OnGone on_gone_;
  std::array<Shard, 64> shards_;
};

}  // namespace clleak::layer
