#include "layer/languages/python_stack.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>

#include "layer/languages/foreign.hpp"

namespace clleak::layer {
namespace {

constexpr std::size_t pointer_bytes = sizeof(void*);
// From 3.12, such a frame marks a call from C, and runs no code.
constexpr char first_owner_without_code = 3;

}  // namespace

// From 3.11, the frames of all but generators lie one after another in a list of these.
struct PythonStack::Chunk {
  const Chunk* previous;
  std::size_t bytes;
  std::size_t words_in_use;  // as of when the next chunk was added

  [[nodiscard]] const std::byte* start() const {
    return reinterpret_cast<const std::byte*>(this + 1);
  }
  [[nodiscard]] bool contains(const std::byte* frame) const {
    return std::bit_cast<std::uintptr_t>(frame) - std::bit_cast<std::uintptr_t>(this) < bytes;
  }
};

PythonStack::PythonStack(const PythonLayout& layout, const void* code_type, const void* frame_type,
                         const void* thread_state, Returning returning)
    : layout_(layout),
      code_type_(code_type),
      innermost_(field_at(thread_state, layout.thread.frame)) {
  if (returning == Returning::left_out) return;
  if (layout.thread.stack_chunk == 0) {
    frame_objects_.emplace(thread_state, frame_type, code_type);
    return;
  }
  chunk_ = field_at<const Chunk*>(thread_state, layout.thread.stack_chunk);
  top_ = field_at(thread_state, layout.thread.stack_chunk + pointer_bytes);
}

// Null if it has none.
const std::byte* PythonStack::code_of(const std::byte* frame) const {
  if (layout_.frame.owner != 0 &&
      field_at<char>(frame, layout_.frame.owner) >= first_owner_without_code)
    return nullptr;
  constexpr std::uintptr_t tag_bits = 3;
  const auto* code = std::bit_cast<const std::byte*>(
      field_at<std::uintptr_t>(frame, layout_.frame.code) & ~tag_bits);
  return code != nullptr && field_at(code, layout_.type_of_object) == code_type_ ? code : nullptr;
}

int PythonStack::instruction_of(const std::byte* frame, const std::byte* code) const {
  if (layout_.code.bytecode == 0)  // 3.10 counts instructions, and 3.9 their bytes
    return field_at<int>(frame, layout_.frame.instruction) * (layout_.minor_version == 10 ? 2 : 1);
  const std::byte* bytecode = code + layout_.code.bytecode;
  if (layout_.code.bytecode_copies != 0) {
    const auto copy = field_at<std::uint32_t>(frame, layout_.frame.bytecode_copy);
    // The list starts with its length.
    bytecode = field_at(field_at(code, layout_.code.bytecode_copies), (copy + 1) * pointer_bytes);
  }
  return static_cast<int>(field_at(frame, layout_.frame.instruction) - bytecode);
}

// The sizes are not published, but they are the neighbours of the first line.
const std::byte* PythonStack::end_of(const std::byte* frame, const std::byte* code) const {
  const auto number = [&](std::ptrdiff_t position) {
    return field_at<std::uint32_t>(code + position * 4, layout_.code.first_line);
  };
  constexpr std::uint32_t header_words_of_3_11 = 9;
  return frame + pointer_bytes * (layout_.minor_version == 11
                                      ? header_words_of_3_11 + number(-1) + number(1)
                                      : number(2));
}

// A function that returns leaves the chain of frames first, and then lets go of its variables. So a
// release that this causes would seem to be its caller's. But the frame is still on the stack, in a
// gap between those of the chain.
void PythonStack::add_returning_frames_above(const std::byte* frame, const std::byte* code) {
  const Chunk* own = chunk_;
  while (own != nullptr && !own->contains(frame)) own = own->previous;
  if (own == nullptr) return;
  while (chunk_ != own) {
    add_returning_frames(chunk_->start(), top_);
    chunk_ = chunk_->previous;
    top_ = chunk_->start() + chunk_->words_in_use * pointer_bytes;
  }
  add_returning_frames(end_of(frame, code), top_);
  top_ = frame;
}

void PythonStack::add_returning_frames(const std::byte* from, const std::byte* to) {
  const std::size_t first = count_;
  while (from < to && count_ + 1 < room_.size()) {
    const std::byte* code = code_of(from);
    if (code == nullptr) break;
    // A frame that has not begun yet is outside the chain too.
    if (const int instruction = instruction_of(from, code); instruction > 0)
      room_[count_++] = {code, instruction};
    from = end_of(from, code);
  }
  std::ranges::reverse(room_.subspan(first, count_ - first));
}

void PythonStack::add_returning_frame_object(const std::byte* caller) {
  const std::byte* frame = frame_objects_->returning_to(caller);
  if (frame != nullptr && count_ + 1 < room_.size())
    room_[count_++] = {code_of(frame), instruction_of(frame, code_of(frame))};
  constexpr std::size_t deepest_remembered = 12;
  if (count_ < deepest_remembered)
    FrameObjects::remember(caller, field_at(caller, layout_.frame.caller));
}

std::span<RunningCode> PythonStack::read(std::span<RunningCode> room) {
  room_ = room;
  const std::byte* frame = innermost_;
  if (layout_.minor_version == 11) frame = field_at(frame, pointer_bytes);
  if (layout_.minor_version == 12) frame = field_at(frame, 0);
  // Generators have frames off the stack. Those that were met last called whatever is returning.
  std::size_t first_generator = 0;
  for (; frame != nullptr && count_ < room.size(); frame = field_at(frame, layout_.frame.caller)) {
    const std::byte* code = code_of(frame);
    if (code == nullptr) continue;
    if (frame_objects_) add_returning_frame_object(frame);
    if (chunk_ != nullptr && field_at<char>(frame, layout_.frame.owner) == 0) {
      const std::size_t first_returning = count_;
      add_returning_frames_above(frame, code);
      std::rotate(&room[first_generator], &room[first_returning], &room[count_]);
      first_generator = count_ + 1;
    }
    room[count_++] = {code, instruction_of(frame, code)};
  }
  return room.first(count_);
}

}  // namespace clleak::layer
