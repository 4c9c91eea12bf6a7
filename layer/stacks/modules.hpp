#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <deque>
#include <map>
#include <utility>
#include <vector>

#include "common/platform/modules.hpp"
#include "common/platform/short_lock.hpp"
#include "layer/ledger/ledger_writer.hpp"
#include "layer/ledger/names.hpp"

namespace clleak::layer {

// An address in the loader, once the layer has made sure that it cannot be unloaded. Set it before
// the first Modules.
inline std::atomic<const void*> permanent_loader = nullptr;

// A module that can be unloaded, at one address. What has been learned about its code holds
// whenever it is loaded there, so loading it again costs nothing.
struct Plugin {
  LoadedModule module;
  std::atomic<bool> is_loaded = false;  // as of the last Modules::catch_up
};

// The plug-ins that a stack passes through.
class Plugins {
 public:
  // Does nothing for null.
  void add(const Plugin* plugin) {
    if (plugin != nullptr && std::ranges::count(list_, plugin) == 0) list_.push_back(plugin);
  }

  [[nodiscard]] bool any() const { return !list_.empty(); }
  [[nodiscard]] bool are_loaded() const {
    return std::ranges::all_of(list_,
                               [](const Plugin* plugin) { return plugin->is_loaded.load(); });
  }

 private:
  std::vector<const Plugin*> list_;
};

// Turns addresses into module and offset at once, since a plug-in may be gone by the report.
class Modules {
 public:
  struct Location {
    ledger::FrameRecord frame;
    // Null if the code is permanent, or is in no module. Past a limit on their number, it is one
    // that never counts as loaded, and then nothing should be remembered about the address.
    const Plugin* plugin = nullptr;
  };

  Modules(LedgerWriter& ledger, Names& names);

  // Whether the code can never be unloaded.
  [[nodiscard]] bool is_permanent(std::uintptr_t address) const;

  [[nodiscard]] bool is_in_c_library(std::uintptr_t address) const {
    return std::ranges::any_of(c_library_,
                               [&](const AddressRange& range) { return range.contains(address); });
  }

  // Catches up with dlopen and dlclose. It takes the dynamic linker's lock, so needs a HoldOffFork.
  void catch_up();

  // Whether a module has ever taken addresses that `locate` had answered for with another.
  [[nodiscard]] bool any_replaced() const { return any_replaced_; }

  Location locate(std::uintptr_t return_address);

  struct Owner {
    AddressRange range{};  // empty if the address is in no module that has been seen
    bool has_been_on_a_stack = false;
    bool is_program = false;
    bool is_java = false;
    bool is_cxx_library = false;
  };
  // It does not use malloc.
  Owner owner_of(std::uintptr_t return_address);

 private:
  struct Loaded {
    LoadedModule module;
    bool is_located = false;  // `record` is then set, and so is `plugin` if it is one
    Index record = 0;
    Plugin* plugin = nullptr;
  };

  void read_list(std::uint64_t loads);
  Plugin* revive(const LoadedModule& module);
  Plugin* add_plugin(const LoadedModule& module);
  Index write_record(const LoadedModule& module);

  LedgerWriter& ledger_;
  Names& names_;
  std::vector<AddressRange> permanent_;
  std::vector<AddressRange> c_library_;
  std::atomic<std::uint64_t> loads_seen_ = 0;
  std::atomic<bool> any_replaced_ = false;
  Mutex mutex_;
  std::map<std::uintptr_t, Loaded> by_end_;
  std::deque<Plugin> plugins_;  // those that have been on a stack
  Plugin untracked_;
  std::map<std::pair<Index, Index>, Index> records_;  // by path and build id
};

}  // namespace clleak::layer
