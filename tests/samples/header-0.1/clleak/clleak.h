/* Lets a program, or its tests, talk to clleak. Nothing needs to be linked, and without the layer
 * every function does nothing and returns 0. All are thread-safe. An `object` is any OpenCL handle,
 * or an SVM or USM pointer. */
#ifndef CLLEAK_CLLEAK_H
#define CLLEAK_CLLEAK_H

/* NOLINTBEGIN(modernize-*): this is C */
#include <stddef.h>
#include <stdint.h>

#ifdef __linux__
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#endif

/* The strings are never null, and last as long as the process. */
typedef struct clleak_object {
  const void* handle;
  const char* type;       /* as in the JSON report: "buffer", "event", ... */
  const char* name;       /* from clleak_name, or empty */
  const char* created_by; /* the OpenCL function */
  uint64_t bytes;
} clleak_object;

typedef void (*clleak_detail_function)(void);

/* The layer answers through the loader's look-up of extensions. */
static inline clleak_detail_function clleak_detail_find(const char* name) {
  clleak_detail_function function = NULL;
#ifdef __linux__
  static void* cache;
  void* look_up = __atomic_load_n(&cache, __ATOMIC_ACQUIRE);
  const char* layers = look_up == NULL ? getenv("OPENCL_LAYERS") : NULL;
  if (layers != NULL && *layers != 0) {
    void* loader = dlopen("libOpenCL.so.1", RTLD_LAZY);
    look_up = loader != NULL ? dlsym(loader, "clGetExtensionFunctionAddress") : NULL;
    __atomic_store_n(&cache, look_up, __ATOMIC_RELEASE);
  }
  if (look_up != NULL) {
    clleak_detail_function (*ask)(const char*) = NULL;
    memcpy(&ask, &look_up, sizeof ask); /* NOLINT(clang-analyzer-security.*) */
    function = ask(name);
  }
#else
  (void)name;
#endif
  return function;
}

/* Whether clleak is auditing this process. */
static inline int clleak_is_active(void) {
  return clleak_detail_find("clleak_mark") != NULL ? 1 : 0;
}

/* Gives the object a name for findings to show. The text is copied, up to 128 bytes. */
static inline void clleak_name(const void* object, const char* name) {
  const clleak_detail_function function = clleak_detail_find("clleak_name");
  if (function != NULL) ((void (*)(const void*, const char*))function)(object, name);
}

/* The object will be no leak and no growth. Its misuse is still reported. */
static inline void clleak_ignore(const void* object) {
  const clleak_detail_function function = clleak_detail_find("clleak_ignore");
  if (function != NULL) ((void (*)(const void*))function)(object);
}

/* Ignores every object that this thread creates until the matching end. Pairs may nest. */
static inline void clleak_ignore_begin(void) {
  const clleak_detail_function function = clleak_detail_find("clleak_ignore_begin");
  if (function != NULL) function();
}

static inline void clleak_ignore_end(void) {
  const clleak_detail_function function = clleak_detail_find("clleak_ignore_end");
  if (function != NULL) function();
}

/* The present moment, for clleak_alive_since. A mark holds nothing, so any number may be set. */
static inline uint64_t clleak_mark(void) {
  const clleak_detail_function function = clleak_detail_find("clleak_mark");
  return function != NULL ? ((uint64_t(*)(void))function)() : 0;
}

/* How many objects, of those that any thread created after the mark, the program still references.
 * It fills in the oldest `room` of them; `objects` may be null. Mark 0 is the start of the process.
 */
static inline size_t clleak_alive_since(uint64_t mark, clleak_object* objects, size_t room) {
  const clleak_detail_function function = clleak_detail_find("clleak_alive_since");
  return function != NULL
             ? ((size_t(*)(uint64_t, clleak_object*, size_t))function)(mark, objects, room)
             : 0;
}
/* NOLINTEND(modernize-*) */

#endif
