#include "layer/languages/python_frame_objects.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "common/platform/own_memory.hpp"
#include "layer/languages/foreign.hpp"

namespace clleak::layer {
namespace {

// These are the same in 3.9 and 3.10.
namespace offset_of {
constexpr std::size_t nested_frees = 176 + sizeof(long);  // in the thread's state, after its id
constexpr std::size_t type = 8;     // in any object, after its reference count
constexpr std::size_t caller = 24;  // in a frame
constexpr std::size_t code = 32;
constexpr std::size_t spare_frame = 128;  // in code, which keeps its last frame once that is freed
}  // namespace offset_of

struct RecentFrames {
  std::array<std::pair<const std::byte*, const std::byte*>, 32> with_callers{};
  std::size_t added = 0;
};
thread_local RecentFrames recent_frames;

// What was remembered may be long gone.
bool is_object_of(const void* type, const std::byte* object) {
  const auto address = std::bit_cast<std::uintptr_t>(object);
  return is_readable_word(address) && is_readable_word(address + offset_of::spare_frame) &&
         field_at(object, offset_of::type) == type;
}

// An allocator puts a pointer, or 0, where the count of a freed object was.
bool is_alive(const std::byte* object) {
  constexpr std::uint64_t most_references = 1 << 20;
  return field_at<std::uint64_t>(object, 0) - 1 < most_references;
}

}  // namespace

FrameObjects::FrameObjects(const void* thread_state, const void* frame_type, const void* code_type)
    : is_freeing_something_(field_at<int>(thread_state, offset_of::nested_frees) > 0),
      frame_type_(frame_type),
      code_type_(code_type) {}

void FrameObjects::remember(const std::byte* frame, const std::byte* caller) {
  auto& [known, added] = recent_frames;
  if (std::ranges::count(known, std::pair(frame, caller)) == 0)
    known[added++ % known.size()] = {frame, caller};
}

const std::byte* FrameObjects::returning_to(const std::byte* caller) const {
  if (!is_freeing_something_) return nullptr;
  for (const auto& [frame, its_caller] : recent_frames.with_callers) {
    if (its_caller != caller || !is_object_of(frame_type_, frame) ||
        field_at<std::uint64_t>(frame, 0) != 0 || field_at(frame, offset_of::caller) != caller)
      continue;
    const std::byte* code = field_at(frame, offset_of::code);
    if (is_object_of(code_type_, code) && is_alive(code) &&
        field_at(code, offset_of::spare_frame) != frame)
      return frame;
  }
  return nullptr;
}

}  // namespace clleak::layer
