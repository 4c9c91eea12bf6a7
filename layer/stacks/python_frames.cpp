#include "layer/stacks/python_frames.hpp"

#include <bit>
#include <cstdint>
#include <memory>

#include "common/platform/modules.hpp"
#include "common/platform/threads.hpp"

namespace clleak::layer {
namespace {

constexpr std::uintptr_t first_pseudo_address = std::uintptr_t{1}
                                                << 63U;  // past all user addresses

// Every Python type is opaque here, so one build serves every version and needs no link to it.
struct Python {
  int (*is_initialised)();
  void* (*gil_holder)();
  void* (*this_thread_state)();
  void* (*frame_of_thread)(void*);
  void* (*caller_of_frame)(void*);
  void* (*code_of_frame)(void*);
  int (*line_of_frame)(void*);
  int (*instruction_of_frame)(void*);  // before 3.11, the line
  void* (*attribute)(void*, const char*);
  const char* (*utf8)(void*);
  void (*decref)(void*);
  void (*fetch_error)(void**, void**, void**);
  void (*restore_error)(void*, void*, void*);
  int (*disable_gc)();  // these two are null before 3.10, and from 3.12
  int (*enable_gc)();
  int (*ensure_gil)();  // null unless the user allows it
  void (*release_gil)(int);
  bool found;
};
Python python;

template <class Function>
bool look_up(Function*& function, const char* name) {
  function = reinterpret_cast<Function*>(find_global_symbol(name));

  return function != nullptr;
}

using StrongReference = std::unique_ptr<void, void (*)(void*)>;

StrongReference own(void* object) { return {object, python.decref}; }

// The code object keeps the text alive.
std::string_view text_of(const StrongReference& code, const char* attribute) {
  const StrongReference value = own(python.attribute(code.get(), attribute));
  const char* text = value ? python.utf8(value.get()) : nullptr;
  if (text != nullptr) return text;
  python.restore_error(nullptr, nullptr, nullptr);
  return "?";
}

class GilGuard : ScopeGuard {
 public:
  GilGuard() = default;
  ~GilGuard() { python.release_gil(state_); }

 private:
  int state_ = python.ensure_gil();
};

// Keeps a pending exception intact, and the walk's allocations from setting off finalisers.
class InterpreterStateGuard : ScopeGuard {
 public:
  InterpreterStateGuard() { python.fetch_error(&type_, &value_, &traceback_); }
  ~InterpreterStateGuard() {
    python.restore_error(type_, value_, traceback_);
    if (gc_was_enabled_) python.enable_gc();
  }

 private:
  bool gc_was_enabled_ = python.disable_gc != nullptr && python.disable_gc() != 0;
  void* type_ = nullptr;
  void* value_ = nullptr;
  void* traceback_ = nullptr;
};

}  // namespace

void find_python(bool may_take_gil) {
  // PyGILState_Check will not do: it says yes to everyone once there is a sub-interpreter.
  python.found = look_up(python.is_initialised, "Py_IsInitialized") &&
                 (look_up(python.gil_holder, "PyThreadState_GetUnchecked") ||
                  look_up(python.gil_holder, "_PyThreadState_UncheckedGet")) &&
                 look_up(python.this_thread_state, "PyGILState_GetThisThreadState") &&
                 look_up(python.frame_of_thread, "PyThreadState_GetFrame") &&
                 look_up(python.caller_of_frame, "PyFrame_GetBack") &&
                 look_up(python.code_of_frame, "PyFrame_GetCode") &&
                 look_up(python.line_of_frame, "PyFrame_GetLineNumber") &&
                 look_up(python.attribute, "PyObject_GetAttrString") &&
                 look_up(python.utf8, "PyUnicode_AsUTF8") && look_up(python.decref, "Py_DecRef") &&
                 look_up(python.fetch_error, "PyErr_Fetch") &&
                 look_up(python.restore_error, "PyErr_Restore");
  if (python.found && !look_up(python.instruction_of_frame, "PyFrame_GetLasti"))
    python.instruction_of_frame = python.line_of_frame;
  if (python.found && may_take_gil && look_up(python.release_gil, "PyGILState_Release"))
    look_up(python.ensure_gil, "PyGILState_Ensure");
  // From 3.12, an allocation never starts a collection. And with no GIL, to pause the collector
  // would undo what another thread does to it meanwhile.
  const bool is_before_3_12 = find_global_symbol("PyErr_GetRaisedException") == nullptr;
  if (python.found && is_before_3_12 && look_up(python.enable_gc, "PyGC_Enable"))
    look_up(python.disable_gc, "PyGC_Disable");
}

bool has_python() { return python.found; }

std::size_t PythonFrames::walk(std::span<void*> frames) {
  if (!python.found || python.is_initialised() == 0) return 0;  // it is also 0 while finalising
  void* thread = python.this_thread_state();
  if (thread == nullptr) return 0;
  std::optional<GilGuard> lock;
  if (thread != python.gil_holder()) {
    if (python.ensure_gil == nullptr) return 0;
    lock.emplace();
  }

  const InterpreterStateGuard state_guard;
  std::size_t count = 0;
  for (StrongReference frame = own(python.frame_of_thread(thread)); frame && count < frames.size();
       frame = own(python.caller_of_frame(frame.get()))) {
    void* known = pseudo_address_of(frame.get());
    if (known != nullptr) frames[count++] = known;
  }
  return count;
}

void* PythonFrames::pseudo_address_of(void* frame) {
  StrongReference code = own(python.code_of_frame(frame));
  const int instruction = python.instruction_of_frame(frame);
  const std::uint64_t hash = mix(static_cast<std::uint64_t>(instruction) << 48U,
                                 reinterpret_cast<std::uintptr_t>(code.get()));
  const CodeLocation* known = by_code_.find(hash, [&](const CodeLocation& location) {
    return location.code == code.get() && location.instruction == instruction;
  });
  if (known != nullptr) return known->pseudo_address;

  void* made = pseudo_address(text_of(code, "co_filename"), text_of(code, "co_name"),
                              python.line_of_frame(frame));
  // It keeps the reference, so that no other code can take the address.
  constexpr std::size_t most_kept = 4096;
  if (kept_codes_++ < most_kept) by_code_.add(hash, {code.release(), instruction, made});
  return made;
}

void* PythonFrames::pseudo_address(std::string_view file, std::string_view function, int line) {
  const ledger::FrameRecord content{static_cast<std::uint64_t>(std::max(line, 0)),
                                    names_.intern(file), names_.intern(function)};
  if (content.python_function == 0) return nullptr;
  const std::lock_guard lock(mutex_);
  const auto [known, is_new] =
      by_line_.try_emplace({content.module, content.python_function, line}, records_.size());
  if (is_new) records_.push_back(content);
  return std::bit_cast<void*>(first_pseudo_address + known->second);
}

std::optional<ledger::FrameRecord> PythonFrames::record_of(void* address) {
  const std::size_t index = reinterpret_cast<std::uintptr_t>(address) - first_pseudo_address;
  const std::lock_guard lock(mutex_);
  return index < records_.size() ? std::optional(records_[index]) : std::nullopt;
}

}  // namespace clleak::layer
