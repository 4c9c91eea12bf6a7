// The native methods of Jni.java and of the stand-in for JOCL.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <jni.h>
#include <pthread.h>

// NOLINTBEGIN(misc-unused-parameters,performance-no-int-to-ptr): JNI's signatures
static cl_mem make(jlong context, cl_mem_flags flags, void* host) {
  return clCreateBuffer((cl_context)context, flags, 64, host, NULL);  // at: make
}

static void* leak(void* context) { return make((jlong)context, 0, NULL); }

jlong Java_Jni_context(JNIEnv* env, jclass type) {
  return (jlong)clCreateContextFromType(NULL, CL_DEVICE_TYPE_ALL, NULL, NULL, NULL);
}

void Java_Jni_releaseContext(JNIEnv* env, jclass type, jlong context) {
  clReleaseContext((cl_context)context);
}

jlong Java_Jni_create(JNIEnv* env, jclass type, jlong context) {
  return (jlong)make(context, 0, NULL);
}

void Java_Jni_release(JNIEnv* env, jclass type, jlong buffer) {
  clReleaseMemObject((cl_mem)buffer);
}

jlong Java_Jni_createFrom(JNIEnv* env, jclass type, jlong context, jbyteArray array) {
  void* pinned = (*env)->GetPrimitiveArrayCritical(env, array, NULL);
  cl_mem buffer = make(context, CL_MEM_COPY_HOST_PTR, pinned);
  (*env)->ReleasePrimitiveArrayCritical(env, array, pinned, 0);
  return (jlong)buffer;
}

void Java_Jni_filter(JNIEnv* env, jclass type, jlong context) {
  clCreateBuffer((cl_context)context, 0, 64, NULL, NULL);  // at: scratch
  clReleaseMemObject(make(context, 0, NULL));
}

void Java_Jni_leakOnNativeThread(JNIEnv* env, jclass type, jlong context) {
  pthread_t thread;
  pthread_create(&thread, NULL, leak, (void*)context);
  pthread_join(thread, NULL);
}

#ifdef AS_JOCL
jlong Java_org_jocl_CL_clCreateBufferNative(JNIEnv* env, jclass type, jlong context) {
  clReleaseMemObject(make(context, 0, NULL));
  return (jlong)make(context, 0, NULL);
}
#endif
// NOLINTEND(misc-unused-parameters,performance-no-int-to-ptr)
