// The part of JNI and JVMTI that the layer uses, so that it builds with no JDK. Their
// specifications fix each function's position in its table, which is counted from 1 here.
#pragma once

#include <cstddef>
#include <cstdint>

#include "layer/languages/foreign.hpp"

namespace clleak::layer::java {

using Object = void*;  // also a class, or the id of a method or a field
using Status = std::int32_t;
inline constexpr Status success = 0;

// The first parameter of each function is its environment: a JavaVM, a JNIEnv or a jvmtiEnv.
template <std::size_t position, class Result, class... Arguments>
struct Function {
  Result operator()(void* environment, Arguments... arguments) const {
    return field_at<Result (*)(void*, Arguments...)>(
        field_at(environment, 0), (position - 1) * sizeof(void*))(environment, arguments...);
  }
};

inline constexpr Function<7, Status, void**, std::int32_t> get_env;
inline constexpr std::int32_t jni_version = 0x10006;
inline constexpr std::int32_t jvmti_version = 0x30010200;

namespace jni {
inline constexpr Function<7, Object, const char*> find_class;
inline constexpr Function<18, void> exception_clear;
inline constexpr Function<24, void, Object> delete_local_ref;
inline constexpr Function<95, Object, Object, const char*, const char*> get_field_id;
inline constexpr Function<96, Object, Object, Object> get_object_field;
inline constexpr Function<173, Object, std::int32_t, Object, Object> new_object_array;
inline constexpr Function<175, void, Object, std::int32_t, Object> set_object_array_element;
}  // namespace jni

namespace jvmti {

struct Frame {
  Object method;
  std::int64_t location;  // -1 in a native method
};

struct LineEntry {
  std::int64_t start;
  std::int32_t line;
};

struct Capabilities {
  std::uint64_t bits;
  std::uint64_t later_bits = 0;
};
inline constexpr std::uint64_t can_tag_objects = 1U << 0U;
inline constexpr std::uint64_t can_get_source_file_name = 1U << 11U;
inline constexpr std::uint64_t can_get_line_numbers = 1U << 12U;

struct EventCallbacks {
  void* vm_init;
  void (*vm_death)(void* tools, void* jni);
};
inline constexpr std::int32_t enable = 1;
inline constexpr std::int32_t vm_death_event = 51;

using Tag = std::int64_t;
using InstanceCallback = std::int32_t (*)(Tag class_tag, std::int64_t size, Tag* tag, void* data);
inline constexpr std::int32_t tagged_or_not = 3;
inline constexpr std::int32_t go_on_iterating = 1;

struct HeapCallbacks {
  void* iteration = nullptr;
  std::int32_t (*reference)(std::int32_t kind, const void* info, Tag class_tag,
                            Tag referrer_class_tag, std::int64_t size, Tag* tag, Tag* referrer_tag,
                            std::int32_t length, void* data) = nullptr;
  std::int32_t (*primitive_field)(std::int32_t kind, const void* info, Tag class_tag, Tag* tag,
                                  std::uint64_t value, std::int32_t type, void* data) = nullptr;
  void* others[13] = {};  // NOLINT(modernize-avoid-c-arrays)
};
inline constexpr std::int32_t through_field = 2;
inline constexpr std::int32_t through_array_element = 3;
inline constexpr std::int32_t visit_its_objects = 0x100;
inline constexpr std::int32_t long_type = 'J';

// clang-format off
inline constexpr Function<2, Status, std::int32_t, std::int32_t, Object> set_event_notification_mode;
inline constexpr Function<47, Status, void*> deallocate;
inline constexpr Function<48, Status, Object, char**, char**> get_class_signature;
inline constexpr Function<50, Status, Object, char**> get_source_file_name;
inline constexpr Function<64, Status, Object, char**, char**, char**> get_method_name;
inline constexpr Function<65, Status, Object, Object*> get_method_declaring_class;
inline constexpr Function<70, Status, Object, std::int32_t*, LineEntry**> get_line_number_table;
inline constexpr Function<104, Status, Object, std::int32_t, std::int32_t, Frame*, std::int32_t*> get_stack_trace;
inline constexpr Function<112, Status, Object, std::int32_t, InstanceCallback, void*> iterate_over_instances_of_class;
inline constexpr Function<114, Status, std::int32_t, const Tag*, std::int32_t*, Object**, Tag**> get_objects_with_tags;
inline constexpr Function<115, Status, std::int32_t, Object, Object, const HeapCallbacks*, void*> follow_references;
inline constexpr Function<122, Status, const EventCallbacks*, std::int32_t> set_event_callbacks;
inline constexpr Function<142, Status, const Capabilities*> add_capabilities;
// clang-format on

// A result that JVMTI has allocated. It is null until a call has filled it in.
template <class Value>
class Allocated {
 public:
  explicit Allocated(void* tools) : tools_(tools) {}
  Allocated(const Allocated&) = delete;
  Allocated& operator=(const Allocated&) = delete;
  ~Allocated() { deallocate(tools_, value_); }

  [[nodiscard]] Value* get() const { return value_; }
  Value** out() { return &value_; }

 private:
  void* tools_;
  Value* value_ = nullptr;
};

}  // namespace jvmti
}  // namespace clleak::layer::java
