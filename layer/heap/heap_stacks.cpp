#include "layer/heap/heap_stacks.hpp"

#include <algorithm>
#include <bit>

#include "common/platform/fork_gate.hpp"
#include "common/text/module_names.hpp"
#include "layer/languages/jvm.hpp"

namespace clleak::layer {
namespace {

constexpr std::size_t least_heap_depth = 64;
// Enough to get from malloc out of the C and C++ libraries.
constexpr std::size_t frames_to_driver = 8;

bool has_frame_in(std::span<void* const> frames, AddressRange module) {
  return std::ranges::any_of(frames, [&](const void* frame) {
    return module.contains(std::bit_cast<std::uintptr_t>(frame));
  });
}

}  // namespace

HeapStacks::HeapStacks(LedgerWriter& ledger, Names& names, int num_callers)
    : depth_(std::max(least_heap_depth, most_frames - max_num_callers + num_callers)),
      modules_(ledger, names),
      walker_(modules_, has_jvm(), [] { return AddressRange(); }),
      source_frames_(names) {
  const HoldOffFork no_fork(HoldOffFork::IfForking::wait);
  const std::string dynamic_linker = dynamic_linker_path();
  const std::vector<LoadedModule> modules = loaded_modules();
  const auto from_start_up = std::span(modules).first(count_modules_from_start_up());
  for (const LoadedModule& module : modules) {
    const auto has = [&](const void* address) {
      return module.range.contains(std::bit_cast<std::uintptr_t>(address));
    };
    if (module.name.empty()) program_ = module.range;
    if (has(&least_heap_depth)) layer_ = module.range;
    if (&module < std::to_address(from_start_up.end()) && !module.name.empty() &&
        has(find_symbol_from(module.name, "malloc")))
      allocators_.push_back(module.range);
    if (module.name == dynamic_linker) dynamic_linker_ = module.range;
    if (module.name.ends_with("/libgcc_s.so.1")) unwinder_ = module.range;
    if (is_jvm(file_name_in(module.name))) jvm_ = module.range;
  }
}

bool HeapStacks::is_allocator(std::uintptr_t caller) const {
  return std::ranges::any_of(allocators_,
                             [&](AddressRange module) { return module.contains(caller); });
}

std::optional<AddressRange> HeapStacks::add_driver(const void* code) {
  const HoldOffFork no_fork(HoldOffFork::IfForking::wait);
  modules_.catch_up();
  const AddressRange module = modules_.owner_of(std::bit_cast<std::uintptr_t>(code)).range;
  const std::lock_guard lock(adding_);
  if (module.empty() || module == program_ || std::ranges::count(drivers_, module) != 0 ||
      driver_count_ == drivers_.size())
    return {};
  drivers_.at(driver_count_) = module;
  ++driver_count_;
  return module;
}

std::span<void*> HeapStacks::walk(std::uintptr_t frame, std::span<void*> room) {
  return room.first(walker_.walk(frame, room).value_or(FrameWalker::Walk()).frames);
}

// The C and C++ libraries allocate only for their callers.
std::span<void*> HeapStacks::without_runtime(std::span<void*> frames, Origin& origin) {
  for (; frames.size() > 1; frames = frames.subspan(1)) {
    const auto address = std::bit_cast<std::uintptr_t>(frames.front());
    if (is_allocator(address)) continue;
    if (!modules_.owner_of(address).is_cxx_library) break;
    origin.allocator = "new";
  }
  return frames;
}

// A thread that the driver has started may run the program's tasks too, as those of TBB do. And a
// thread from before the layer started has no mark, but has the driver on its stack.
bool HeapStacks::is_drivers(std::span<void* const> frames, heap::Running running) const {
  if (running == heap::Running::callback) return false;
  return std::ranges::any_of(std::span(drivers_).first(driver_count_),
                             [&](AddressRange module) { return has_frame_in(frames, module); }) ||
         (running == heap::Running::driver && !has_frame_in(frames, program_));
}

std::optional<HeapStacks::Origin> HeapStacks::origin_of(const heap::Caller& caller,
                                                        heap::Running running, bool is_in_call,
                                                        Buffers& buffers) {
  const HoldOffFork no_fork(HoldOffFork::IfForking::go_without);
  if (!no_fork) return {};
  modules_.catch_up();
  const std::span room(buffers.addresses.data(), depth_);
  Origin origin{.allocator = caller.function};
  std::span<void*> frames;
  if (caller.frame != 0)
    frames = walk(caller.frame, is_in_call ? room.first(frames_to_driver) : room);
  if (frames.empty()) {  // the caller is generated code, or has returned
    room.front() = std::bit_cast<void*>(caller.address);
    frames = room.first(1);
  }
  frames = without_runtime(frames, origin);
  const auto innermost = std::bit_cast<std::uintptr_t>(frames.front());
  if (is_layer(innermost)) return {};
  origin.allocation = modules_.locate(innermost).frame;
  origin.is_direct = innermost == caller.address;
  if (is_in_call || is_drivers(frames, running)) {
    origin.owner = ledger::HeapOwner::driver;
  } else {
    set_native_frames(origin, frames);
  }
  return origin;
}

void HeapStacks::add_native_frames(Origin& origin, std::uintptr_t frame, Buffers& buffers) {
  const HoldOffFork no_fork(HoldOffFork::IfForking::go_without);
  if (no_fork) set_native_frames(origin, walk(frame, {buffers.addresses.data(), depth_}));
}

void HeapStacks::set_native_frames(Origin& origin, std::span<void*> frames) {
  // Inside the JVM, a thread is in no state to ask it anything.
  if (!frames.empty() && frames.back() == java_boundary()) {
    frames = frames.first(frames.size() - 1);
    origin.may_ask_java = !has_frame_in(frames, jvm_);
  }
  origin.native = recursion_.fold(frames);
}

void HeapStacks::add_source_frames(Origin& origin, Buffers& buffers) {
  const std::span room = std::span(buffers.addresses).subspan(most_frames, depth_);
  std::size_t count = origin.may_ask_java ? java_.walk(room, buffers.java) : 0;
  if (has_python())
    count += python_.walk(room.subspan(count), {buffers.python.data(), depth_ - count});
  origin.source = recursion_.fold(room.first(count));
}

void HeapStacks::describe(const Origin& origin, HeapSite& site) {
  site.frames.reserve(origin.native.size() + origin.source.size());
  for (void* address : origin.native) {
    const auto [frame, plugin] = modules_.locate(std::bit_cast<std::uintptr_t>(address));
    site.frames.push_back(frame);
    site.plugins.add(plugin);
  }
  for (void* address : origin.source) {
    if (const auto frame = source_frames_.record_of(address)) site.frames.push_back(*frame);
  }
}

}  // namespace clleak::layer
