// Stands for an old or a vendor's loader: it has no layers, few functions and room for one driver.
// As it starts it prints which file it is, so that a test can tell which copy the program got.
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#define CL_TARGET_OPENCL_VERSION 120
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include <CL/cl_icd.h>
#include <dirent.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DRIVER_OF(object) (*(const cl_icd_dispatch**)(object))

// Like NVIDIA's, it puts no slash between the folder and the file's name.
static void* open_driver(void) {
  const char* folder = getenv("OCL_ICD_VENDORS");
  if (folder == NULL) folder = "/etc/OpenCL/vendors/";
  DIR* listing = opendir(folder);
  char text[4096] = "";
  for (struct dirent* entry = NULL; listing != NULL && (entry = readdir(listing)) != NULL;) {
    if (strstr(entry->d_name, ".icd") == NULL) continue;
    // NOLINTNEXTLINE(clang-analyzer-security.*): glibc has no snprintf_s
    (void)snprintf(text, sizeof text, "%s%s", folder, entry->d_name);
  }
  if (listing != NULL) closedir(listing);
  FILE* file = fopen(text, "r");
  if (file == NULL) return NULL;
  const char* line = fgets(text, sizeof text, file);
  (void)fclose(file);
  text[strcspn(text, "\n")] = 0;
  return line != NULL ? dlopen(text, RTLD_LAZY) : NULL;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): shorter than OpenCL's
cl_int clGetPlatformIDs(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
  static cl_int (*from_driver)(cl_uint, cl_platform_id*, cl_uint*);
  if (from_driver == NULL) {
    void* driver = open_driver();
    if (driver == NULL) return CL_PLATFORM_NOT_FOUND_KHR;
    void* (*look_up)(const char*) = NULL;
    *(void**)&look_up = dlsym(driver, "clGetExtensionFunctionAddress");
    *(void**)&from_driver = look_up("clIcdGetPlatformIDsKHR");
    Dl_info own;
    char path[4096];
    if (dladdr(&from_driver, &own) != 0) printf("loader %s\n", realpath(own.dli_fname, path));
  }
  return from_driver(room, platforms, count);
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room,
                      cl_device_id* devices, cl_uint* count) {
  return DRIVER_OF(platform)->clGetDeviceIDs(platform, type, room, devices, count);
}

typedef void (*ContextCallback)(const char*, const void*, size_t, void*);

cl_context clCreateContext(const cl_context_properties* properties, cl_uint count,
                           const cl_device_id* devices, ContextCallback callback, void* data,
                           cl_int* error) {
  return DRIVER_OF(devices[0])->clCreateContext(properties, count, devices, callback, data, error);
}

// It calls its own exports, as a vendor's library may.
cl_context clCreateContextFromType(const cl_context_properties* properties, cl_device_type type,
                                   ContextCallback callback, void* data, cl_int* error) {
  cl_platform_id platform = NULL;
  cl_device_id device = NULL;
  if (clGetPlatformIDs(1, &platform, NULL) != CL_SUCCESS) return NULL;
  clGetDeviceIDs(platform, type, 1, &device, NULL);
  return clCreateContext(properties, 1, &device, callback, data, error);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* data,
                      cl_int* error) {
  return DRIVER_OF(context)->clCreateBuffer(context, flags, size, data, error);
}

cl_int clSetEventCallback(cl_event event, cl_int status, void (*callback)(cl_event, cl_int, void*),
                          void* data) {
  return DRIVER_OF(event)->clSetEventCallback(event, status, callback, data);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define COUNT(name, Object) \
  cl_int name(Object object) { return DRIVER_OF(object)->name(object); }
#define QUERY(name, Object)                                                           \
  cl_int name(Object object, cl_uint what, size_t room, void* answer, size_t* size) { \
    return DRIVER_OF(object)->name(object, what, room, answer, size);                 \
  }
// NOLINTEND(bugprone-macro-parentheses)

COUNT(clReleaseContext, cl_context)
COUNT(clReleaseMemObject, cl_mem)
COUNT(clRetainEvent, cl_event)
COUNT(clReleaseEvent, cl_event)
QUERY(clGetPlatformInfo, cl_platform_id)
QUERY(clGetDeviceInfo, cl_device_id)
QUERY(clGetEventInfo, cl_event)
QUERY(clGetKernelInfo, cl_kernel)
QUERY(clGetMemObjectInfo, cl_mem)
QUERY(clGetCommandQueueInfo, cl_command_queue)

static cl_event create_gl_event(cl_context context, cl_GLsync sync, cl_int* error) {
  (void)sync;
  return DRIVER_OF(context)->clCreateUserEvent(context, error);
}

// Like NVIDIA's, it has a function that it does not export.
void* clGetExtensionFunctionAddress(const char* name) {
  return strcmp(name, "clCreateEventFromGLsyncKHR") == 0 ? __extension__(void*) create_gl_event
                                                         : NULL;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
