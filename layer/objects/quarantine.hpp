#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>
#include <vector>

#include "common/platform/short_lock.hpp"
#include "layer/ledger/ledger_writer.hpp"

namespace clleak::layer {

// The objects whose last release --quarantine keeps from the driver, so that it cannot give their
// addresses to new ones. The rest of the layer takes them for released. This only keeps the list:
// whoever takes objects out of it must release them, in the order given.
class Quarantine {
 public:
  static constexpr std::size_t most_objects = 4096;
  static constexpr std::uint64_t most_bytes = std::uint64_t{256} << 20;

  struct Kept {
    const void* handle = nullptr;
    std::uint64_t bytes = 0;  // what it is thought to cost the driver
    // All that it keeps alive, directly or not. It is a *dependent* of each of those.
    std::vector<const void*> ancestors;
    std::function<void()> release;
  };
  using Leaving = std::vector<Kept>;

  // Stands among the ancestors of an event or a kernel. On some drivers, those keep alive the
  // memory that they have used.
  static constexpr const void* any_memory = nullptr;

  Quarantine(LedgerWriter& ledger, bool is_on) : is_on_(is_on), ledger_(ledger) {}

  [[nodiscard]] bool is_on() const { return is_on_; }
  bool has(const void* handle) { return is_on_ && look_up(handle); }

  // Returns false if it does not take the object. If `may_evict`, it makes room in `leaving`.
  bool add(Kept object, bool may_evict, Leaving& leaving);
  Leaving take(const void* handle);
  Leaving take_dependents(const void* handle);
  Leaving take_all();
  // As take_all, and it takes no more.
  Leaving close();

  // The program has a context on a device of that size.
  void fit_device(std::uint64_t size);
  // Whether the smallest device still has room to spare, if the program needs that much of it.
  [[nodiscard]] bool leaves_room_for(std::uint64_t needed) const;

  // An event from before this serial may keep alive some memory that must go.
  std::atomic<std::uint64_t> first_harmless_event = 0;
  // The memory object, among those that commands have used, that the driver destroyed last.
  std::atomic<const void*> last_destroyed = nullptr;
  // Whether the driver destroys memory inside its release even if a command is unwaited.
  std::atomic<bool> releases_destroy = false;

 private:
  using Age = std::uint64_t;

  bool look_up(const void* handle);
  void move_out(Age age, Leaving& leaving);
  void move_dependents_out(const void* handle, Leaving& leaving);
  void move_oldest_out(Leaving& leaving);
  [[nodiscard]] std::uint64_t& bytes() const { return ledger_.header().quarantined_bytes; }

  const bool is_on_;
  LedgerWriter& ledger_;
  std::atomic<std::uint64_t> device_bytes_ = UINT64_MAX;
  Mutex mutex_;
  bool is_closed_ = false;
  Age next_age_ = 0;
  std::map<Age, Kept> kept_;
  std::unordered_map<const void*, Age> ages_;
  std::set<std::pair<const void*, Age>> by_ancestor_;
};

}  // namespace clleak::layer
