#include "layer/languages/jvm.hpp"

#include <string>

#include "common/platform/modules.hpp"
#include "common/text/module_names.hpp"
#include "layer/languages/hotspot_threads.hpp"
#include "layer/languages/java_interfaces.hpp"

namespace clleak::layer {
namespace {

struct Jvm {
  java::Status (*list)(void** machines, std::int32_t room, std::int32_t* count);
  const std::string* module;  // never destroyed, since threads call OpenCL during exit()
  bool may_ask_blindly;
  JvmDeathHandler on_death;
};
Jvm jvm;

// Null unless the JVM knows this thread. On any other, to ask for JVMTI would crash it.
void* jni_of_this_thread(void*& machine) {
  std::int32_t count = 0;
  void* jni = nullptr;
  if (jvm.list == nullptr || jvm.list(&machine, 1, &count) != java::success || count == 0)
    return nullptr;
  return java::get_env(machine, &jni, java::jni_version) == java::success ? jni : nullptr;
}

// Null if the JVM has no JVMTI. HotSpot grants all of this after its start, with no agent.
void* start_tools(void* machine) {
  namespace jvmti = java::jvmti;
  void* tools = nullptr;
  if (java::get_env(machine, &tools, java::jvmti_version) != java::success) return nullptr;
  const jvmti::Capabilities lines{jvmti::can_get_line_numbers | jvmti::can_get_source_file_name};
  jvmti::add_capabilities(tools, &lines);
  const jvmti::EventCallbacks callbacks{nullptr, jvm.on_death};
  jvmti::set_event_callbacks(tools, &callbacks, sizeof callbacks);
  jvmti::set_event_notification_mode(tools, jvmti::enable, jvmti::vm_death_event, nullptr);
  return tools;
}

}  // namespace

void find_jvm(JavaLines lines, JvmDeathHandler on_death) {
  if (lines == JavaLines::no) return;
  for (const LoadedModule& module : loaded_modules()) {
    if (!is_jvm(file_name_in(module.name)) ||
        !bind_symbol(jvm.list, find_symbol_from(module.name, "JNI_GetCreatedJavaVMs")))
      continue;
    jvm = {jvm.list, new std::string(module.name), lines == JavaLines::all, on_death};
    return;
  }
}

bool has_jvm() { return jvm.list != nullptr; }

void forget_jvm() { jvm.list = nullptr; }

JvmAccess access_to_jvm() {
  using enum JvmAccess::Obstacle;
  void* machine = nullptr;
  const void* jni = jni_of_this_thread(machine);
  if (jni == nullptr) return {no_java_thread};
  static const std::optional<HotSpotThreads> threads = HotSpotThreads::find(*jvm.module, jni);
  if (threads && !threads->is_in_ordinary_call(jni)) return {critical_call};
  if (!threads && !jvm.may_ask_blindly) return {may_be_critical};
  static void* const tools = start_tools(machine);
  return {tools != nullptr ? none : no_java_thread, tools};
}

}  // namespace clleak::layer
