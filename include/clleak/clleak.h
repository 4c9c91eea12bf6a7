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
#include <stdio.h>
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

#ifdef __linux__
/* The layer answers through the loader's look-up of extensions. */
typedef void* (*clleak_detail_look_up)(const char*);

/* Null unless the program is linked with a loader, of any name. */
static void* clleak_detail_linked(const char* name)
    __attribute__((weakref("clGetExtensionFunctionAddress")));

static inline int clleak_detail_mentions(const char* variable, const char* text) {
  const char* value = getenv(variable);
  return value != NULL && *value != 0 && strstr(value, text) != NULL ? 1 : 0;
}

/* Whether the environment asks for a layer with that text in its path, or for clleak's stand-in. */
static inline int clleak_detail_asks_for(const char* layer) {
  return clleak_detail_mentions("OPENCL_LAYERS", layer) |
         clleak_detail_mentions("OCL_ICD_LAYERS", layer) |
         clleak_detail_mentions("LD_LIBRARY_PATH", "clleak/stand-in") |
         clleak_detail_mentions("LD_PRELOAD", "clleak/stand-in");
}

/* Null unless the layer is behind it. */
static inline clleak_detail_look_up clleak_detail_checked(clleak_detail_look_up look_up) {
  return look_up != NULL && look_up("clleak_mark") != NULL ? look_up : NULL;
}

static inline clleak_detail_look_up clleak_detail_from(void* loader) {
  void* symbol = loader != NULL ? dlsym(loader, "clGetExtensionFunctionAddress") : NULL;
  clleak_detail_look_up look_up = NULL;
  memcpy(&look_up, &symbol, sizeof look_up); /* NOLINT(clang-analyzer-security.*) */
  return clleak_detail_checked(look_up);
}

/* A process that has a loader gets no second one: the layer behind that would see none of its
 * calls, and would answer that nothing is alive. */
static inline clleak_detail_look_up clleak_detail_search(void) {
  char line[4352];
  int has_loader = 0;
  clleak_detail_look_up look_up = clleak_detail_linked;
  FILE* mappings = NULL;
  if (look_up != NULL) return clleak_detail_checked(look_up);

  mappings = fopen("/proc/self/maps", "re");
  while (mappings != NULL && look_up == NULL && fgets(line, (int)sizeof line, mappings) != NULL) {
    const char* name = strrchr(line, '/');
    if (name == NULL || strncmp(name, "/libOpenCL", strlen("/libOpenCL")) != 0) continue;
    has_loader = 1;
    line[strcspn(line, "\n")] = 0;
    look_up = clleak_detail_from(dlopen(strchr(line, '/'), RTLD_LAZY | RTLD_NOLOAD));
  }
  if (mappings != NULL) (void)fclose(mappings);
  return has_loader != 0 ? look_up : clleak_detail_from(dlopen("libOpenCL.so.1", RTLD_LAZY));
}

static inline clleak_detail_function clleak_detail_find(const char* name) {
  static clleak_detail_look_up cache;
  static int warned;
  clleak_detail_function function = NULL;
  clleak_detail_look_up look_up = __atomic_load_n(&cache, __ATOMIC_ACQUIRE);
  if (look_up == NULL && clleak_detail_asks_for("") != 0) {
    look_up = clleak_detail_search();
    __atomic_store_n(&cache, look_up, __ATOMIC_RELEASE);
    if (look_up == NULL && clleak_detail_asks_for("clleak") != 0 &&
        __atomic_exchange_n(&warned, 1, __ATOMIC_RELAXED) == 0) {
      (void)fputs(
          "clleak: clleak.h cannot reach the layer, so its checks pass unseen; "
          "clleak doctor PROGRAM says why\n",
          stderr);
    }
  }
  if (look_up != NULL) {
    void* address = look_up(name);
    memcpy(&function, &address, sizeof function); /* NOLINT(clang-analyzer-security.*) */
  }
  return function;
}
#else
static inline clleak_detail_function clleak_detail_find(const char* name) {
  (void)name;
  return NULL;
}
#endif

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
