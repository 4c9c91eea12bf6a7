#include "layer/languages/python_with_gil.hpp"

#include <algorithm>
#include <cstdint>
#include <memory>

#include "common/platform/modules.hpp"
#include "common/platform/threads.hpp"
#include "layer/languages/foreign.hpp"

namespace clleak::layer {
namespace {

// Every Python type is opaque here, so one build serves every version and needs no link to it.
struct Python {
  void* (*gil_holder)();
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
};
Python python;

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

bool find_python_functions(bool may_take_gil) {
  // PyGILState_Check will not do: it says yes to everyone once there is a sub-interpreter.
  const bool found = (bind_global(python.gil_holder, "PyThreadState_GetUnchecked") ||
                      bind_global(python.gil_holder, "_PyThreadState_UncheckedGet")) &&
                     bind_global(python.frame_of_thread, "PyThreadState_GetFrame") &&
                     bind_global(python.caller_of_frame, "PyFrame_GetBack") &&
                     bind_global(python.code_of_frame, "PyFrame_GetCode") &&
                     bind_global(python.line_of_frame, "PyFrame_GetLineNumber") &&
                     bind_global(python.attribute, "PyObject_GetAttrString") &&
                     bind_global(python.utf8, "PyUnicode_AsUTF8") &&
                     bind_global(python.decref, "Py_DecRef") &&
                     bind_global(python.fetch_error, "PyErr_Fetch") &&
                     bind_global(python.restore_error, "PyErr_Restore");
  if (!found) return false;
  if (!bind_global(python.instruction_of_frame, "PyFrame_GetLasti"))
    python.instruction_of_frame = python.line_of_frame;
  if (may_take_gil && bind_global(python.release_gil, "PyGILState_Release"))
    bind_global(python.ensure_gil, "PyGILState_Ensure");
  // From 3.12, an allocation never starts a collection. And with no GIL, to pause the collector
  // would undo what another thread does to it meanwhile.
  const bool is_before_3_12 = find_global_symbol("PyErr_GetRaisedException") == nullptr;
  if (is_before_3_12 && bind_global(python.enable_gc, "PyGC_Enable"))
    bind_global(python.disable_gc, "PyGC_Disable");
  return true;
}

std::size_t walk_python_with_gil(void* thread_state, SourceFrames& known, std::span<void*> frames) {
  std::optional<GilGuard> lock;
  if (thread_state != python.gil_holder()) {
    if (python.ensure_gil == nullptr) return 0;
    lock.emplace();
  }

  const InterpreterStateGuard state_guard;
  std::size_t count = 0;
  for (StrongReference frame = own(python.frame_of_thread(thread_state));
       frame && count < frames.size(); frame = own(python.caller_of_frame(frame.get()))) {
    const StrongReference code = own(python.code_of_frame(frame.get()));
    const int instruction = count == 0 ? python.instruction_of_frame(frame.get()) : 0;
    void* address = known.address_of(
        text_of(code, "co_filename"), text_of(code, "co_name"),
        {std::max(python.line_of_frame(frame.get()), 0), static_cast<std::uint16_t>(instruction)});
    if (address != nullptr) frames[count++] = address;
  }
  return count;
}

}  // namespace clleak::layer
