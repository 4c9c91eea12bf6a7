#include "layer/calls/api.hpp"

#include <algorithm>
#include <bit>

#include "clleak/clleak.h"
#include "common/ledger/object_words.hpp"
#include "layer/calls/ignore_scope.hpp"
#include "layer/objects/live_counts.hpp"
#include "layer/process/process.hpp"

namespace clleak::layer {
namespace {

void set_name(const void* object, const char* text) {
  record([&](Recorder& recorder) {
    const Index name = recorder.names.intern_label(text != nullptr ? text : "");
    recorder.objects.with_any_record(object, [&](auto&, ObjectRecord& known, Index) {
      if (!is_dropped(known)) known.name = name;
    });
  });
}

void ignore(const void* object) {
  record([&](Recorder& recorder) {
    recorder.objects.with_any_record(object, [&](auto&, ObjectRecord& known, Index) {
      if (!known.is_referenced()) return;
      known.ignored = 1;
      auto& stack = recorder.ledger.at<ledger::StackRecord>(known.stack);
      counters::remove_object(stack.created, known.bytes);
      live_counts::forget(stack, known.type);
    });
  });
}

void ignore_begin() {
  ignore_scope::ever_begun = true;
  ++ignore_scope::depth;
}

void ignore_end() { ignore_scope::depth = std::max(ignore_scope::depth - 1, 0); }

std::uint64_t mark() {
  std::uint64_t call_number = 0;
  record([&](Recorder& recorder) { call_number = recorder.creations.mark(); });
  return call_number;
}

std::size_t alive_since(std::uint64_t call_number, clleak_object* objects, std::size_t room) {
  std::size_t count = 0;
  record([&](Recorder& recorder) {
    for (const ObjectRecord& object : recorder.creations.alive_since(call_number)) {
      if (count++ >= room || objects == nullptr) continue;
      objects[count - 1] = {
          std::bit_cast<const void*>(object.handle), words_for(object.type).name.data(),
          recorder.names.text(object.name),
          recorder.names.text(recorder.ledger.at<ledger::StackRecord>(object.stack).call),
          object.bytes};
    }
  });
  return count;
}

void set_test(const char* name) noexcept {
  try {
    TestLog::announce(name != nullptr ? name : "");
  } catch (const std::exception&) {
    return;  // a signal handler has interrupted another such call
  }
  record([](Recorder& recorder) { recorder.tests.catch_up(); });
}

// For the pytest plug-in. It gives a Python frame of the object's creation, counted from the
// innermost, and returns its line. That is 0 if there is no such frame.
int creation_frame(const void* object, std::size_t depth, const char** file,
                   const char** function) {
  int line = 0;
  record([&](Recorder& recorder) {
    Index stack = 0;
    recorder.objects.with_any_record(
        object, [&](auto&, ObjectRecord& known, Index) { stack = known.stack; });
    std::vector<ledger::FrameRecord> frames = recorder.stacks.frames_of(stack);
    std::erase_if(frames, [](const ledger::FrameRecord& frame) { return frame.function == 0; });
    if (depth >= frames.size()) return;
    *file = recorder.names.text(frames[depth].module);
    *function = recorder.names.text(frames[depth].function);
    line = std::bit_cast<ledger::SourcePosition>(frames[depth].offset).line;
  });
  return line;
}

}  // namespace

void* api_function(std::string_view name) {
  const auto as_pointer = [](auto* function) { return reinterpret_cast<void*>(function); };
  if (name == "clleak_name") return as_pointer(set_name);
  if (name == "clleak_ignore") return as_pointer(ignore);
  if (name == "clleak_ignore_begin") return as_pointer(ignore_begin);
  if (name == "clleak_ignore_end") return as_pointer(ignore_end);
  if (name == "clleak_test") return as_pointer(set_test);
  if (name == "clleak_creation_frame") return as_pointer(creation_frame);
  if (name == "clleak_mark") return as_pointer(mark);
  return name == "clleak_alive_since" ? as_pointer(alive_since) : nullptr;
}

}  // namespace clleak::layer
