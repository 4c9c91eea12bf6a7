#include "layer/stacks/modules.hpp"

#include <algorithm>
#include <vector>

#include "common/platform/mappings.hpp"
#include "common/platform/threads.hpp"

namespace clleak::layer {
namespace {

// The kernel's absolute path for the file that is mapped at `address`.
std::string mapped_file(std::uintptr_t address) {
  const NoCancellation no_cancellation;
  for (const Mapping& mapping : mappings_of("self")) {
    if (address < mapping.end) return mapping.file;
  }
  return {};
}

}  // namespace

Modules::Modules(LedgerWriter& ledger, Names& names) : ledger_(ledger), names_(names) {
  const std::vector<LoadedModule> list = loaded_modules();
  const std::size_t from_start_up = count_modules_from_start_up();
  for (std::size_t i = 0; i < list.size(); ++i) {
    const auto contains = [&](const void* address) {
      return list[i].range.contains(reinterpret_cast<std::uintptr_t>(address));
    };
    // CPython never unloads an extension module, such as PyOpenCL's.
    const bool is_python_extension = list[i].name.find(".cpython-") != std::string::npos;
    if (i < from_start_up || is_python_extension || contains(permanent_loader) ||
        contains(&permanent_loader))
      permanent_.push_back(list[i].range);
    if (i < from_start_up && list[i].name.ends_with("/libc.so.6")) c_library_ = list[i].range;
  }
}

bool Modules::is_permanent(std::uintptr_t address) const {
  return std::ranges::any_of(
      permanent_, [&](const AddressRange& range) { return range.contains(address - 1); });
}

std::uint32_t Modules::generation() {
  const std::uint64_t loads = count_module_loads();
  if (loads != loads_seen_) {
    // Listed outside our lock: a thread may come here while it holds the dynamic linker's.
    std::vector<LoadedModule> list = loaded_modules();
    const std::lock_guard lock(mutex_);
    if (loads > loads_seen_) {
      for (LoadedModule& loaded : list) learn(std::move(loaded));
      loads_seen_ = loads;
    }
  }
  return generation_;
}

// An unloaded module stays known until another takes its place, so reloading it costs nothing.
void Modules::learn(LoadedModule loaded) {
  auto overlap = by_end_.upper_bound(loaded.range.start);
  while (overlap != by_end_.end() && overlap->second.loaded.range.start < loaded.range.end) {
    if (overlap->second.loaded == loaded) return;
    if (overlap->second.used) ++generation_;
    overlap = by_end_.erase(overlap);
  }
  const std::uintptr_t end = loaded.range.end;
  by_end_.emplace(end, Known{std::move(loaded)});
}

ledger::FrameRecord Modules::locate(std::uintptr_t return_address) {
  const std::uintptr_t call = return_address - 1;
  const std::lock_guard lock(mutex_);
  const auto found = by_end_.upper_bound(call);
  if (found == by_end_.end() || call < found->second.loaded.range.start) return {call, 0, 0};

  Known& module = found->second;
  if (!module.used) module.record = write_record(module.loaded);
  module.used = true;
  return {call - module.loaded.bias, module.record, 0};
}

Index Modules::write_record(const LoadedModule& loaded) {
  // The executable has no name, and a relative one depends on a past working folder.
  const std::string path =
      loaded.name.starts_with('/') ? loaded.name : mapped_file(loaded.range.start);
  const ledger::ModuleRecord content{names_.intern(path), names_.intern(loaded.build_id)};
  Index& record = records_[{content.path, content.build_id}];
  if (record == 0) record = ledger_.append<ledger::ModuleRecord>();
  if (record == 0) {
    ledger_.count_loss(ledger::Loss::names);
  } else {
    ledger_.at<ledger::ModuleRecord>(record) = content;
  }
  return record;
}

}  // namespace clleak::layer
