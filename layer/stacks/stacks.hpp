#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <deque>
#include <mutex>
#include <span>
#include <vector>

#include "layer/ledger/ledger_writer.hpp"
#include "layer/ledger/names.hpp"
#include "layer/stacks/modules.hpp"
#include "layer/stacks/python_frames.hpp"

namespace clleak::layer {

// Gives each distinct stack one record in the ledger. Finding a known stack takes no lock.
class Stacks {
 public:
  Stacks(LedgerWriter& ledger, Names& names, int num_callers);

  // The calling thread's stack. `call` names the OpenCL function; it is compared by address.
  // `subject` is the type of object that the call is about, if it creates none.
  Index capture(const char* call, ledger::ObjectType subject = ledger::ObjectType::link);

  // As capture, for return addresses that are already at hand. It reorders them.
  Index intern(const char* call, std::span<void*> addresses);

 private:
  struct Key {
    const char* call;
    std::uint32_t generation;
    std::span<void* const> addresses;
  };
  struct Entry {
    const char* call;
    std::uint32_t generation;
    std::vector<void*> addresses;
    Index stack;
    const Entry* next;
  };

  Index intern(const char* call, std::uint32_t generation, std::span<void*> addresses);
  std::atomic<const Entry*>& bucket(const Key& key);
  Index find(const Key& key);
  Index find_or_add(const Key& key);
  [[nodiscard]] bool nearly_full() const;

  LedgerWriter& ledger_;
  Names& names_;
  Modules modules_;
  PythonFrames python_{names_};
  std::size_t depth_;
  std::array<std::atomic<const Entry*>, 1 << 14> buckets_{};
  std::mutex adding_;
  std::deque<Entry> entries_;
};

}  // namespace clleak::layer
