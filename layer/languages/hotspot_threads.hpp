// Tells a critical call from an ordinary one, with no call into the JVM.
//
// Panama's critical calls, and the critical natives of older JDKs, leave the thread in the state of
// running Java. JVMTI then finds no frames, and lets the collector move objects under them. HotSpot
// publishes where a thread's state is, for debuggers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

namespace clleak::layer {

class HotSpotThreads {
 public:
  // Nothing if that JVM does not publish its layout. `jni` is the calling thread's JNIEnv.
  static std::optional<HotSpotThreads> find(const std::string& jvm_module, const void* jni);

  [[nodiscard]] bool is_in_ordinary_call(const void* jni) const;

 private:
  std::ptrdiff_t state_from_jni_ = 0;
  std::int32_t in_native_ = 0;
};

}  // namespace clleak::layer
