#include "layer/stacks/modules.hpp"

#include <algorithm>
#include <vector>

#include "common/platform/fork_gate.hpp"
#include "common/platform/side_stack.hpp"
#include "common/text/module_names.hpp"

namespace clleak::layer {

Modules::Modules(LedgerWriter& ledger, Names& names) : ledger_(ledger), names_(names) {
  const HoldOffFork no_fork(HoldOffFork::IfForking::wait);
  catch_up();
  const std::vector<LoadedModule> list = loaded_modules();
  const std::size_t from_start_up = count_modules_from_start_up();
  for (std::size_t i = 0; i < list.size(); ++i) {
    const auto contains = [&](const void* address) {
      return list[i].range.contains(reinterpret_cast<std::uintptr_t>(address));
    };
    // CPython never unloads an extension module, such as PyOpenCL's.
    if (i < from_start_up || is_python_extension(list[i].name) || contains(permanent_loader) ||
        contains(&permanent_loader))
      permanent_.push_back(list[i].range);
    if (i < from_start_up && runs_programs(file_name_in(list[i].name)))
      c_library_.push_back(list[i].range);
  }
}

bool Modules::is_permanent(std::uintptr_t address) const {
  return std::ranges::any_of(
      permanent_, [&](const AddressRange& range) { return range.contains(address - 1); });
}

void Modules::catch_up() {
  const std::uint64_t loads = count_module_loads();
  if (loads != loads_seen_) on_side_stack([&] { read_list(loads); });
}

void Modules::read_list(std::uint64_t loads) {
  // Listed outside our lock: a thread may come here while it holds the dynamic linker's.
  std::vector<LoadedModule> list = loaded_modules();
  const std::lock_guard lock(mutex_);
  if (loads <= loads_seen_) return;
  std::map<std::uintptr_t, Loaded> before = std::exchange(by_end_, {});
  for (LoadedModule& module : list) {
    const std::uintptr_t end = module.range.end;
    if (const auto old = before.find(end); old != before.end() && old->second.module == module) {
      by_end_.insert(before.extract(old));
    } else {
      Plugin* plugin = revive(module);
      by_end_.emplace(end, Loaded{std::move(module), false, 0, plugin});
    }
  }
  for (const auto& [end, gone] : before) {
    if (gone.plugin != nullptr) gone.plugin->is_loaded = false;
  }
  loads_seen_ = loads;
}

// Null unless the module has been on a stack at that address before.
Plugin* Modules::revive(const LoadedModule& module) {
  Plugin* same = nullptr;
  for (Plugin& plugin : plugins_) {
    if (!plugin.module.range.overlaps(module.range)) continue;
    if (plugin.module == module) {
      same = &plugin;
      same->is_loaded = true;
    } else {
      any_replaced_ = true;
    }
  }
  return same;
}

// A plug-in that gets a new address at each load would otherwise take memory without end.
Plugin* Modules::add_plugin(const LoadedModule& module) {
  constexpr std::size_t most_plugins = 512;
  if (plugins_.size() == most_plugins) {
    any_replaced_ = true;  // there will be no telling
    return &untracked_;
  }
  Plugin& plugin = plugins_.emplace_back();
  plugin.module = module;
  plugin.is_loaded = true;
  return &plugin;
}

Modules::Location Modules::locate(std::uintptr_t return_address) {
  const std::uintptr_t call = return_address - 1;
  const std::lock_guard lock(mutex_);
  const auto found = by_end_.upper_bound(call);
  if (found == by_end_.end() || call < found->second.module.range.start) return {{call, 0, 0}};

  Loaded& loaded = found->second;
  if (!std::exchange(loaded.is_located, true)) {
    loaded.record = write_record(loaded.module);
    if (loaded.plugin == nullptr && !is_permanent(return_address))
      loaded.plugin = add_plugin(loaded.module);
  }
  return {{call - loaded.module.bias, loaded.record, 0}, loaded.plugin};
}

Modules::Owner Modules::owner_of(std::uintptr_t return_address) {
  const std::lock_guard lock(mutex_);
  const auto found = by_end_.upper_bound(return_address - 1);
  if (found == by_end_.end() || !found->second.module.range.contains(return_address - 1)) return {};
  const Loaded& loaded = found->second;
  const std::string& name = loaded.module.name;
  const std::string_view file = file_name_in(name);
  return {loaded.module.range, loaded.is_located, name.empty(), is_jvm(file), is_cxx_library(file)};
}

Index Modules::write_record(const LoadedModule& module) {
  const ledger::ModuleRecord content{names_.intern(file_of_module(module)),
                                     names_.intern(module.build_id)};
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
