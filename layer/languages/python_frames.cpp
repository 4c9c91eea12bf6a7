#include "layer/languages/python_frames.hpp"

#include <filesystem>
#include <string>

#include "common/platform/modules.hpp"
#include "layer/languages/foreign.hpp"
#include "layer/languages/python_with_gil.hpp"

namespace clleak::layer {
namespace {

// None of these functions needs the GIL, as long as its argument has the exact type that it is for.
struct Interpreter {
  bool is_found;
  std::optional<PythonLayout> layout;
  int (*is_initialised)();
  void* (*this_thread_state)();
  void* (*main_interpreter)();
  void* (*newest_thread)(void*);
  void* code_type;
  void* frame_type;
  void* text_type;
  void* bytes_type;
  std::int64_t (*hash)(const void*);
  std::ptrdiff_t (*length)(const void*);
  std::uint32_t (*letter)(const void*, std::ptrdiff_t);
  int (*line_at)(const void*, int);
  int (*location_at)(const void*, int, int*, int*, int*, int*);  // from 3.11

  // A finalising interpreter frees the states of all threads but its own, though never their
  // frames.
  [[nodiscard]] bool still_has(const void* thread) const {
    if (is_initialised() != 0) return true;
    void* own = main_interpreter();
    return own != nullptr && newest_thread(own) == thread;
  }

  [[nodiscard]] bool has_type(const void* object, const void* type) const {
    return field_at(object, layout->type_of_object) == type;
  }

  // The object remembers its hash, so this is quick.
  [[nodiscard]] std::uint64_t hash_of(const void* object) const {
    const bool is_plain = has_type(object, text_type) || has_type(object, bytes_type);
    return is_plain ? static_cast<std::uint64_t>(hash(object)) : 0;
  }

  [[nodiscard]] std::string text_of(const void* object) const {
    if (!has_type(object, text_type)) return "?";
    std::string text;
    for (std::ptrdiff_t i = 0; i < length(object); ++i) {
      const char32_t code_point = letter(object, i);
      // Python keeps each byte of a file name that is no UTF-8 in a surrogate.
      const bool is_byte = code_point < 0x80 || (code_point >= 0xd800 && code_point < 0xe000);
      text += is_byte ? std::string(1, static_cast<char>(code_point))
                      : std::filesystem::path(std::u32string(1, code_point)).string();
    }
    return text;
  }

  // Some releases of 3.14 take a lock in PyCode_Addr2Line, which needs an attached thread.
  [[nodiscard]] int line_of(const RunningCode& running) const {
    if (location_at == nullptr) return line_at(running.code, running.instruction);
    int line = 0;
    int unused = 0;
    location_at(running.code, running.instruction, &line, &unused, &unused, &unused);
    return line;
  }
};
Interpreter interpreter;

}  // namespace

void find_python(bool may_take_gil) {
  Interpreter& own = interpreter;
  if (!bind_global(own.is_initialised, "Py_IsInitialized") ||
      !bind_global(own.this_thread_state, "PyGILState_GetThisThreadState"))
    return;
  bind_global(own.location_at, "PyCode_Addr2Location");
  if (bind_global(own.main_interpreter, "PyInterpreterState_Main") &&
      bind_global(own.newest_thread, "PyInterpreterState_ThreadHead") &&
      bind_global(own.code_type, "PyCode_Type") && bind_global(own.frame_type, "PyFrame_Type") &&
      bind_global(own.text_type, "PyUnicode_Type") && bind_global(own.bytes_type, "PyBytes_Type") &&
      bind_global(own.hash, "PyObject_Hash") && bind_global(own.length, "PyUnicode_GetLength") &&
      bind_global(own.letter, "PyUnicode_ReadChar") && bind_global(own.line_at, "PyCode_Addr2Line"))
    own.layout = find_python_layout();
  own.is_found = own.layout || find_python_functions(may_take_gil);
}

bool has_python() { return interpreter.is_found; }

std::size_t PythonFrames::walk(std::span<void*> frames, std::span<RunningCode> scratch) {
  void* thread = interpreter.this_thread_state();
  if (thread == nullptr) return 0;
  if (!interpreter.layout) {
    const bool may_call =
        returning_ == PythonStack::Returning::included && interpreter.is_initialised() != 0;
    return may_call ? walk_python_with_gil(thread, known_, frames) : 0;
  }

  if (!interpreter.still_has(thread)) return 0;
  PythonStack stack(*interpreter.layout, interpreter.code_type, interpreter.frame_type, thread,
                    returning_);
  if (!interpreter.still_has(thread)) return 0;  // what has just been copied may be stale
  std::size_t count = 0;
  for (const RunningCode& running : stack.read(scratch)) {
    if (void* address = address_of(running, count == 0)) frames[count++] = address;
  }
  return count;
}

// Null for code of the interpreter's own, which has no lines.
void* PythonFrames::address_of(const RunningCode& running, bool is_innermost) {
  const PythonLayout::Code& code = interpreter.layout->code;
  const void* file = field_at(running.code, code.file);
  const void* name = field_at(running.code, code.name);
  const int first_line = field_at<int>(running.code, code.first_line);
  // A place is known by its content, since other code may get the address of code that is freed.
  std::uint64_t hash = is_innermost ? 1 : 0;
  for (const std::uint64_t part :
       {interpreter.hash_of(file), interpreter.hash_of(name),
        interpreter.hash_of(field_at(running.code, code.line_table)),
        static_cast<std::uint64_t>(first_line), static_cast<std::uint64_t>(running.instruction)})
    hash = mix(hash, part);
  if (const Place* place = places_.find(hash, [&](const Place& own) { return own.hash == hash; }))
    return place->address;

  int line = interpreter.line_of(running);
  if (line <= 0) line = first_line;  // the compiler has added the instruction
  const auto instruction = static_cast<std::uint16_t>(is_innermost ? running.instruction : 0);
  void* address = line > 0 ? known_.address_of(interpreter.text_of(file), interpreter.text_of(name),
                                               {line, instruction})
                           : nullptr;
  constexpr std::size_t most_places = 1 << 14;  // a program may compile new code without end
  if (place_count_++ < most_places) places_.add(hash, {hash, address});
  return address;
}

}  // namespace clleak::layer
