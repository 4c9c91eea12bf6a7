#include "layer/languages/java_cleaners.hpp"

#include <map>

#include "layer/languages/java_interfaces.hpp"

namespace clleak::layer {
namespace {

using java::jvmti::Tag;

// Null if the JDK keeps its cleaners in another way, or is out of memory.
java::Object array_of_pending_actions(void* tools, void* env) {
  namespace jni = java::jni;
  namespace jvmti = java::jvmti;
  const auto field_of = [&](java::Object type, const char* name) {
    return type != nullptr ? jni::get_field_id(env, type, name, "Ljava/lang/Object;") : nullptr;
  };
  java::Object any = jni::find_class(env, "java/lang/Object");
  java::Object cleanable = jni::find_class(env, "jdk/internal/ref/CleanerImpl$PhantomCleanableRef");
  java::Object referent = field_of(cleanable, "referent");
  java::Object action = referent != nullptr
                            ? jni::get_field_id(env, cleanable, "action", "Ljava/lang/Runnable;")
                            : nullptr;
  if (action == nullptr) return nullptr;

  static constexpr Tag found = -1;
  const auto tag_it = [](Tag, std::int64_t, Tag* tag, void*) {
    *tag = found;
    return jvmti::go_on_iterating;
  };
  jvmti::iterate_over_instances_of_class(tools, cleanable, jvmti::tagged_or_not, tag_it, nullptr);
  jvmti::Allocated<java::Object> all(tools);
  std::int32_t count = 0;
  jvmti::get_objects_with_tags(tools, 1, &found, &count, all.out(), nullptr);
  java::Object actions = jni::new_object_array(env, count, any, nullptr);
  for (std::int32_t i = 0; actions != nullptr && i < count; ++i) {
    // One that has run has no referent. Its handle's address may be a newer object's by now.
    java::Object owner = jni::get_object_field(env, all.get()[i], referent);
    if (owner == nullptr) continue;
    java::Object pending = jni::get_object_field(env, all.get()[i], action);
    jni::set_object_array_element(env, actions, i, pending);
    jni::delete_local_ref(env, pending);
    jni::delete_local_ref(env, owner);
  }
  return actions;
}

// An object's tag is its distance from the array. That reaches an action, the binding's object that
// it has captured, and a pointer inside that.
std::int32_t follow_nearby(std::int32_t kind, const void* /*info*/, Tag /*class_tag*/,
                           Tag /*referrer_class_tag*/, std::int64_t /*size*/, Tag* tag,
                           Tag* referrer_tag,  // NOLINT(readability-non-const-parameter)
                           std::int32_t /*length*/, void* /*data*/) {
  constexpr Tag farthest = 3;
  const Tag distance = referrer_tag != nullptr ? *referrer_tag + 1 : 0;
  const bool is_member =
      kind == java::jvmti::through_field || kind == java::jvmti::through_array_element;
  if (!is_member || distance > farthest || *tag != 0) return 0;
  *tag = distance;
  return java::jvmti::visit_its_objects;
}

using Sightings = std::map<std::uint64_t, bool>;

// The JVM is stopped meanwhile, so this allocates nothing and cannot throw.
std::int32_t note_handle(std::int32_t /*kind*/, const void* /*info*/, Tag /*class_tag*/,
                         Tag* /*tag*/, std::uint64_t value, std::int32_t type, void* data) {
  auto& sightings = *static_cast<Sightings*>(data);
  if (type == java::jvmti::long_type && sightings.contains(value)) sightings.at(value) = true;
  return 0;
}

}  // namespace

std::set<std::uint64_t> handles_left_to_cleaners(void* tools, void* jni,
                                                 const std::set<std::uint64_t>& handles) {
  const java::jvmti::Capabilities tags{java::jvmti::can_tag_objects};
  if (handles.empty() || java::jvmti::add_capabilities(tools, &tags) != java::success) return {};
  java::Object actions = array_of_pending_actions(tools, jni);
  java::jni::exception_clear(jni);
  if (actions == nullptr) return {};

  Sightings sightings;
  for (const std::uint64_t handle : handles) sightings.emplace(handle, false);
  const java::jvmti::HeapCallbacks callbacks{.reference = follow_nearby,
                                             .primitive_field = note_handle};
  java::jvmti::follow_references(tools, 0, nullptr, actions, &callbacks, &sightings);
  std::set<std::uint64_t> left;
  for (const auto& [handle, is_seen] : sightings) {
    if (is_seen) left.insert(handle);
  }
  return left;
}

}  // namespace clleak::layer
