// The JVM of this process, and whether a thread may ask it anything.
#pragma once

#include "common/options/options.hpp"

namespace clleak::layer {

// Runs as the JVM shuts down, if the layer has ever asked it. It gets a jvmtiEnv and a JNIEnv.
using JvmDeathHandler = void (*)(void* tools, void* jni);

// Looks for a JVM's library in the process. Call it once, before the first walk.
void find_jvm(JavaLines lines, JvmDeathHandler on_death);
bool has_jvm();
// In a forked child the JVM's own threads are gone, so a question might never be answered.
void forget_jvm();

struct JvmAccess {
  enum class Obstacle {
    none,
    no_java_thread,   // or the JVM has ended
    critical_call,    // to ask would corrupt the JVM
    may_be_critical,  // this JVM does not tell
  };

  Obstacle obstacle;
  void* tools = nullptr;  // a jvmtiEnv, if there is no obstacle
};

// A JVMTI call may wait for a garbage collection, so make this one and those under no lock, and on
// the thread's own stack.
JvmAccess access_to_jvm();

}  // namespace clleak::layer
