// An OpenCL.dll with room for one driver: that of the first .icd file in OCL_ICD_VENDORS.
#include <CL/cl_layer.h>
#include <windows.h>

#include <algorithm>
#include <bit>
#include <exported_functions.inc>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "any_call.hpp"
#include "pocl_bridge.hpp"

namespace mock {
namespace {

cl_platform_id platform = nullptr;
cl_icd_dispatch driver{};
cl_icd_dispatch outermost{};
bool is_pocl = false;
bool has_detached = false;

std::wstring variable(const wchar_t* name) {
  std::array<wchar_t, 4096> value{};
  ::GetEnvironmentVariableW(name, value.data(), value.size());
  return value.data();
}

void open_driver() {
  std::string library;
  std::error_code no_folder;
  for (const auto& entry :
       std::filesystem::directory_iterator(variable(L"OCL_ICD_VENDORS"), no_folder)) {
    if (entry.path().extension() == ".icd") std::getline(std::ifstream(entry.path()), library);
  }
  is_pocl = library.starts_with("libpocl");
  if (is_pocl) {
    platform = open_pocl(driver);
  } else if (void* opened = library.empty() ? nullptr : ::dlopen(library.c_str(), RTLD_NOW)) {
    const auto look_up =
        reinterpret_cast<void* (*)(const char*)>(::dlsym(opened, "clGetExtensionFunctionAddress"));
    reinterpret_cast<decltype(&clGetPlatformIDs)>(look_up("clIcdGetPlatformIDsKHR"))(1, &platform,
                                                                                     nullptr);
    driver = **reinterpret_cast<const cl_icd_dispatch**>(platform);
  }
}

template <class Handle>
constexpr cl_int error_for_null = CL_SUCCESS;
template <>
constexpr cl_int error_for_null<cl_command_queue> = CL_INVALID_COMMAND_QUEUE;
template <>
constexpr cl_int error_for_null<cl_context> = CL_INVALID_CONTEXT;
template <>
constexpr cl_int error_for_null<cl_device_id> = CL_INVALID_DEVICE;
template <>
constexpr cl_int error_for_null<cl_event> = CL_INVALID_EVENT;
template <>
constexpr cl_int error_for_null<cl_kernel> = CL_INVALID_KERNEL;
template <>
constexpr cl_int error_for_null<cl_mem> = CL_INVALID_MEM_OBJECT;
template <>
constexpr cl_int error_for_null<cl_program> = CL_INVALID_PROGRAM;
template <>
constexpr cl_int error_for_null<cl_sampler> = CL_INVALID_SAMPLER;

template <class Result, class... Parameters>
Result failure(cl_int error, [[maybe_unused]] Parameters... arguments) {
  if constexpr (std::is_same_v<Result, cl_int>) {
    return error;
  } else {
    const auto last = std::get<sizeof...(Parameters) - 1>(std::tuple(arguments...));
    if constexpr (std::is_same_v<decltype(last), cl_int* const>) {
      if (last != nullptr) *last = error;
    }
    return Result();
  }
}

// A real loader finds the driver through the first argument, and so refuses a null one.
template <auto slot, class Result, class First, class... Others>
Result to_driver(First first, Others... others) {
  if (has_detached || driver.*slot == nullptr)
    return failure<Result>(CL_INVALID_OPERATION, first, others...);
  if constexpr (error_for_null<First> != CL_SUCCESS) {
    if (first == nullptr) return failure<Result>(error_for_null<First>, first, others...);
  }
  if constexpr (std::is_same_v<First, cl_platform_id>) {
    if (first == nullptr) first = platform;
  }
  return (driver.*slot)(first, others...);
}

template <auto slot>
void route(cl_icd_dispatch& table) {
  if constexpr (requires { table.*slot = to_driver<slot>; }) table.*slot = to_driver<slot>;
}

cl_icd_dispatch innermost_table() {
  // The functions of Direct3D are not exported, so only a layer calls their slots.
  cl_icd_dispatch table = driver;
#define ROUTE(name) route<&cl_icd_dispatch::name>(table);
  FOR_EACH_EXPORT(ROUTE)
  table.clGetPlatformIDs = [](cl_uint room, cl_platform_id* platforms, cl_uint* count) {
    if (count != nullptr) *count = platform != nullptr ? 1 : 0;
    if (platforms != nullptr && room > 0) *platforms = platform;
    return platform != nullptr ? CL_SUCCESS : CL_PLATFORM_NOT_FOUND_KHR;
  };
  table.clGetExtensionFunctionAddress = [](const char* name) -> void* {
    const auto look_up = driver.clGetExtensionFunctionAddressForPlatform;
    return look_up != nullptr ? look_up(platform, name) : nullptr;
  };
  table.clCreateContextFromType = [](const cl_context_properties* properties, cl_device_type type,
                                     auto callback, void* data, cl_int* error) {
    if (platform != nullptr && !is_pocl)
      return driver.clCreateContextFromType(properties, type, callback, data, error);
    cl_device_id device = nullptr;
    const cl_int status = platform != nullptr
                              ? driver.clGetDeviceIDs(platform, type, 1, &device, nullptr)
                              : CL_INVALID_PLATFORM;
    if (status != CL_SUCCESS) return failure<cl_context>(status, error);
    return driver.clCreateContext(properties, 1, &device, callback, data, error);
  };
  table.clUnloadCompiler = [] { return CL_SUCCESS; };
  return table;
}

#ifdef HAS_LAYERS
void add_layer(const std::wstring& path) {
  const auto init =
      std::bit_cast<pfn_clInitLayer>(::GetProcAddress(::LoadLibraryW(path.c_str()), "clInitLayer"));
  cl_uint entries = std::tuple_size_v<Slots>;
  const cl_icd_dispatch* hooks = nullptr;
  if (init == nullptr ||
      init(entries, new cl_icd_dispatch(outermost), &entries, &hooks) != CL_SUCCESS)
    return;
  auto slots = std::bit_cast<Slots>(outermost);
  for (cl_uint slot = 0; slot < entries; ++slot) {
    if (const Word hook = reinterpret_cast<const Word*>(hooks)[slot]) slots.at(slot) = hook;
  }
  outermost = std::bit_cast<cl_icd_dispatch>(slots);
}

// Khronos' loader of 2026 refuses every call after its detach, unless it is told not to.
__attribute__((destructor)) void detach() {
  has_detached = variable(L"OCL_ICD_FORCE_LEGACY_TERMINATION").empty();
}
#endif

bool start() {
  open_driver();
  outermost = innermost_table();
#ifdef HAS_LAYERS
  std::wistringstream layers(variable(L"OPENCL_LAYERS"));
  for (std::wstring path; std::getline(layers, path, L';');) add_layer(path);
#endif
  return true;
}

AnyFunction* function_in_slot(std::size_t slot) {
  [[maybe_unused]] static const bool has_started = start();
  return reinterpret_cast<AnyFunction**>(&outermost)[slot];
}

}  // namespace

#define EXPORT(name)                                                                     \
  extern "C" __declspec(dllexport) Word export_of_##name(ANY_PARAMETERS) __asm__(#name); \
  Word export_of_##name(ANY_PARAMETERS) { return function_in_slot(SLOT_OF(name))(ANY_ARGUMENTS); }
FOR_EACH_EXPORT(EXPORT)

}  // namespace mock
