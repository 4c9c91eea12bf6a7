/* Lets a program, or its tests, talk to clleak. Nothing needs to be linked, and without the layer
 * every function does nothing and returns 0. All are thread-safe. An `object` is any OpenCL handle,
 * or an SVM or USM pointer. No function starts OpenCL, and all work before its first call. */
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
#include <sys/auxv.h>
#elif defined(_WIN64)
#include <stdio.h>
#include <wchar.h>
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

/* The layer gives its functions by name, or null if no loader of the process is going to start it.
 */
typedef void* (*clleak_detail_look_up)(const char*);

#define CLLEAK_DETAIL_WARNING                                            \
  "clleak: clleak.h cannot reach the layer, so its checks pass unseen; " \
  "clleak doctor PROGRAM says why\n"

#ifdef __linux__
/* `path` is an entry of a list of layers, or else of one that may lead to clleak's stand-in. */
static inline void* clleak_detail_open(char* path, int is_layer, int* is_asked_for) {
  const char* slash = strrchr(path, '/');
  char* stand_in = strstr(path, "clleak/stand-in");
  if (is_layer != 0 && strstr(slash != NULL ? slash : path, "clleak") == NULL)
    return dlopen(path, RTLD_LAZY | RTLD_NOLOAD); /* it may be clleak's under another name */
  if (is_layer == 0 && stand_in == NULL) return NULL;
  if (is_layer == 0)
    strcpy(stand_in, "clleak/libclleak_layer.so"); /* NOLINT(clang-analyzer-security.*) */
  *is_asked_for = 1;
  return dlopen(path, RTLD_LAZY);
}

static inline clleak_detail_look_up clleak_detail_search(const char* variable, int is_layer,
                                                         int* is_asked_for) {
  const char* separators = strcmp(variable, "LD_PRELOAD") == 0 ? ": " : ":";
  const char* list = getenv(variable);
  clleak_detail_look_up look_up = NULL;
  while (look_up == NULL && list != NULL && *list != 0) {
    char path[4096 + 16];
    const size_t length = strcspn(list, separators);
    if (length > 0 && length < 4096) {
      void* layer = NULL;
      void* symbol = NULL;
      memcpy(path, list, length); /* NOLINT(clang-analyzer-security.*) */
      path[length] = 0;
      layer = clleak_detail_open(path, is_layer, is_asked_for);
      if (layer != NULL) symbol = dlsym(layer, "clleak_find");
      if (symbol == NULL) (void)dlerror();
      memcpy(&look_up, &symbol, sizeof look_up); /* NOLINT(clang-analyzer-security.*) */
    }
    list += list[length] != 0 ? length + 1 : length;
  }
  return look_up;
}

/* It opens the layer itself. To go through the loader would start that, and every driver. */
static inline clleak_detail_function clleak_detail_find(const char* name) {
  static const char* const variables[] = {"OPENCL_LAYERS", "OCL_ICD_LAYERS", "LD_PRELOAD",
                                          "LD_LIBRARY_PATH"};
  static clleak_detail_look_up cache;
  static int warned;
  clleak_detail_function function = NULL;
  clleak_detail_look_up look_up = __atomic_load_n(&cache, __ATOMIC_ACQUIRE);
  int is_asked_for = look_up != NULL ? 1 : 0;
  int next = 0;
  void* address = NULL;
  /* A set-user-id program must not load what its caller's environment names. */
  for (; look_up == NULL && next < 4 && getauxval(AT_SECURE) == 0; ++next) {
    look_up = clleak_detail_search(variables[next], next < 2 ? 1 : 0, &is_asked_for);
    if (look_up != NULL) __atomic_store_n(&cache, look_up, __ATOMIC_RELEASE);
  }
  if (look_up != NULL) address = look_up(name);
  if (address == NULL && is_asked_for != 0 &&
      __atomic_exchange_n(&warned, 1, __ATOMIC_RELAXED) == 0) {
    (void)fputs(CLLEAK_DETAIL_WARNING, stderr);
  }
  memcpy(&function, &address, sizeof function); /* NOLINT(clang-analyzer-security.*) */
  return function;
}
#elif defined(_WIN64)
/* These are as windows.h has them, which would bring its macros into the program. */
#ifdef __cplusplus
extern "C" {
#endif
/* NOLINTBEGIN(readability-redundant-declaration,readability-inconsistent-*) */
struct HINSTANCE__;                                   /* NOLINT(bugprone-reserved-identifier) */
typedef long long(__stdcall* clleak_detail_export)(); /* NOLINT(*-strict-prototypes) */
__declspec(dllimport) struct HINSTANCE__* __stdcall LoadLibraryW(const wchar_t*);
__declspec(dllimport) clleak_detail_export
    __stdcall GetProcAddress(struct HINSTANCE__*, const char*);
__declspec(dllimport) unsigned long __stdcall GetEnvironmentVariableW(const wchar_t*, wchar_t*,
                                                                      unsigned long);
/* NOLINTEND(readability-redundant-declaration,readability-inconsistent-*) */
#ifdef __cplusplus
}
#endif

static inline clleak_detail_look_up clleak_detail_search(int* is_asked_for) {
  wchar_t list[4096];
  wchar_t* path = list;
  if (GetEnvironmentVariableW(L"OPENCL_LAYERS", list, 4096) - 1 >= 4095) return NULL;
  while (*path != 0) {
    wchar_t* end = path + wcscspn(path, L";");
    wchar_t* next = *end != 0 ? end + 1 : end;
    *end = 0;
    if (wcsstr(path, L"clleak_layer") != NULL) {
      struct HINSTANCE__* layer = LoadLibraryW(path);
      *is_asked_for = 1;
      if (layer != NULL)
        return (clleak_detail_look_up)(clleak_detail_function)GetProcAddress(layer, "clleak_find");
    }
    path = next;
  }
  return NULL;
}

/* It opens the layer itself. To go through the loader would start that, and every driver. */
static inline clleak_detail_function clleak_detail_find(const char* name) {
  /* Threads that race here store the same values. */
  static volatile clleak_detail_look_up cache;
  static volatile int warned;
  clleak_detail_look_up look_up = cache;
  int is_asked_for = look_up != NULL ? 1 : 0;
  void* address = NULL;
  if (look_up == NULL) look_up = clleak_detail_search(&is_asked_for);
  if (look_up != NULL) {
    cache = look_up;
    address = look_up(name);
  }
  if (address == NULL && is_asked_for != 0 && warned == 0) {
    warned = 1;
    (void)fputs(CLLEAK_DETAIL_WARNING, stderr);
  }
  return (clleak_detail_function)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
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

/* Says that the test of that name begins, or with null that it has ended. A finding then names the
 * test that made its objects. The text is copied, up to 239 bytes. */
static inline void clleak_test(const char* name) {
  const clleak_detail_function function = clleak_detail_find("clleak_test");
  if (function != NULL) ((void (*)(const char*))function)(name);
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
