#include "layer/stacks/python_frames.hpp"

#include <dlfcn.h>

#include <bit>
#include <cstdint>
#include <memory>

#include "layer/process/guards.hpp"

namespace clleak::layer {
namespace {

constexpr std::uintptr_t first_stand_in = std::uintptr_t{1} << 63U;  // past all user addresses

// Every Python type is opaque here, so one build serves every version and needs no link to it.
struct Python {
  int (*is_initialised)();
  void* (*lock_holder)();
  void* (*this_thread)();
  void* (*frame_of_thread)(void*);
  void* (*caller_of_frame)(void*);
  void* (*code_of_frame)(void*);
  int (*line_of_frame)(void*);
  int (*instruction_of_frame)(void*);  // before 3.11, the line
  void* (*attribute)(void*, const char*);
  const char* (*utf8)(void*);
  void (*release)(void*);
  void (*take_error)(void**, void**, void**);
  void (*restore_error)(void*, void*, void*);
  int (*stop_collector)();  // these two came in 3.10
  int (*start_collector)();
  int (*take_lock)();  // null unless the user allows it
  void (*give_lock_back)(int);
  bool found;
};
Python python;

template <class Function>
bool look_up(Function*& function, const char* name) {
  function = reinterpret_cast<Function*>(::dlsym(RTLD_DEFAULT, name));
  if (function == nullptr) ::dlerror();
  return function != nullptr;
}

using Reference = std::unique_ptr<void, void (*)(void*)>;

Reference own(void* object) { return {object, python.release}; }

// The code object keeps the text alive.
std::string_view text_of(const Reference& code, const char* attribute) {
  const Reference value = own(python.attribute(code.get(), attribute));
  const char* text = value ? python.utf8(value.get()) : nullptr;
  if (text != nullptr) return text;
  python.restore_error(nullptr, nullptr, nullptr);
  return "?";
}

class InterpreterLock : ScopeGuard {
 public:
  InterpreterLock() = default;
  ~InterpreterLock() { python.give_lock_back(state_); }

 private:
  int state_ = python.take_lock();
};

// Keeps a pending exception intact, and the walk's allocations from setting off finalisers.
class Undisturbed : ScopeGuard {
 public:
  Undisturbed() { python.take_error(&type_, &value_, &traceback_); }
  ~Undisturbed() {
    python.restore_error(type_, value_, traceback_);
    if (was_collecting_) python.start_collector();
  }

 private:
  bool was_collecting_ = python.stop_collector != nullptr && python.stop_collector() != 0;
  void* type_ = nullptr;
  void* value_ = nullptr;
  void* traceback_ = nullptr;
};

}  // namespace

void find_python(bool may_take_lock) {
  // PyGILState_Check will not do: it says yes to everyone once there is a sub-interpreter.
  python.found = look_up(python.is_initialised, "Py_IsInitialized") &&
                 (look_up(python.lock_holder, "PyThreadState_GetUnchecked") ||
                  look_up(python.lock_holder, "_PyThreadState_UncheckedGet")) &&
                 look_up(python.this_thread, "PyGILState_GetThisThreadState") &&
                 look_up(python.frame_of_thread, "PyThreadState_GetFrame") &&
                 look_up(python.caller_of_frame, "PyFrame_GetBack") &&
                 look_up(python.code_of_frame, "PyFrame_GetCode") &&
                 look_up(python.line_of_frame, "PyFrame_GetLineNumber") &&
                 look_up(python.attribute, "PyObject_GetAttrString") &&
                 look_up(python.utf8, "PyUnicode_AsUTF8") && look_up(python.release, "Py_DecRef") &&
                 look_up(python.take_error, "PyErr_Fetch") &&
                 look_up(python.restore_error, "PyErr_Restore");
  if (python.found && !look_up(python.instruction_of_frame, "PyFrame_GetLasti"))
    python.instruction_of_frame = python.line_of_frame;
  if (python.found && may_take_lock && look_up(python.give_lock_back, "PyGILState_Release"))
    look_up(python.take_lock, "PyGILState_Ensure");
  if (python.found && look_up(python.start_collector, "PyGC_Enable"))
    look_up(python.stop_collector, "PyGC_Disable");
}

bool has_python() { return python.found; }

std::size_t PythonFrames::walk(std::span<void*> frames) {
  if (!python.found || python.is_initialised() == 0) return 0;  // it is also 0 while finalising
  void* thread = python.this_thread();
  if (thread == nullptr) return 0;
  std::optional<InterpreterLock> lock;
  if (thread != python.lock_holder()) {
    if (python.take_lock == nullptr) return 0;
    lock.emplace();
  }

  const Undisturbed undisturbed;
  std::size_t count = 0;
  for (Reference frame = own(python.frame_of_thread(thread)); frame && count < frames.size();
       frame = own(python.caller_of_frame(frame.get()))) {
    void* known = stand_in_for(frame.get());
    if (known != nullptr) frames[count++] = known;
  }
  return count;
}

void* PythonFrames::stand_in_for(void* frame) {
  Reference code = own(python.code_of_frame(frame));
  const int instruction = python.instruction_of_frame(frame);
  const std::uint64_t hash = mix(static_cast<std::uint64_t>(instruction) << 48U,
                                 reinterpret_cast<std::uintptr_t>(code.get()));
  const Place* known = by_code_.find(hash, [&](const Place& place) {
    return place.code == code.get() && place.instruction == instruction;
  });
  if (known != nullptr) return known->stand_in;

  void* made =
      stand_in(text_of(code, "co_filename"), text_of(code, "co_name"), python.line_of_frame(frame));
  // It keeps the reference, so that no other code can take the address.
  constexpr std::size_t most_kept = 4096;
  if (kept_codes_++ < most_kept) by_code_.add(hash, {code.release(), instruction, made});
  return made;
}

void* PythonFrames::stand_in(std::string_view file, std::string_view function, int line) {
  const ledger::FrameRecord content{static_cast<std::uint64_t>(std::max(line, 0)),
                                    names_.intern(file), names_.intern(function)};
  if (content.python_function == 0) return nullptr;
  const std::lock_guard lock(mutex_);
  const auto [known, is_new] =
      places_.try_emplace({content.module, content.python_function, line}, records_.size());
  if (is_new) records_.push_back(content);
  return std::bit_cast<void*>(first_stand_in + known->second);
}

std::optional<ledger::FrameRecord> PythonFrames::record_of(void* address) {
  const std::size_t place = reinterpret_cast<std::uintptr_t>(address) - first_stand_in;
  const std::lock_guard lock(mutex_);
  return place < records_.size() ? std::optional(records_[place]) : std::nullopt;
}

}  // namespace clleak::layer
