#include "tools/stand_in/routes.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <tuple>

#include "common/platform/files.hpp"
#include "common/platform/modules.hpp"
#include "common/platform/threads.hpp"
#include "common/text/printable.hpp"
#include "tools/stand_in/real_loader.hpp"

namespace clleak::stand_in {
namespace {

// Stands for a function that the real loader does not have.
template <class Result, class... Arguments>
Result CL_API_CALL lacking(Arguments... arguments) {
  if constexpr (std::is_same_v<Result, cl_int>) {
    return CL_INVALID_OPERATION;
  } else {
    const auto last = std::get<sizeof...(Arguments) - 1>(std::tuple(arguments...));
    if constexpr (std::is_same_v<decltype(last), cl_int* const>) {
      if (last != nullptr) *last = CL_INVALID_OPERATION;
    }
    return Result();
  }
}

cl_int CL_API_CALL no_platforms(cl_uint /*room*/, cl_platform_id* /*platforms*/, cl_uint* count) {
  if (count != nullptr) *count = 0;
  return CL_PLATFORM_NOT_FOUND_KHR;
}

template <class Function>
constexpr void fall_back(Function& route, std::type_identity_t<Function> other) {
  if (route == nullptr) route = other;
}

constexpr Routes without_loader = [] {
  Routes all{};
#define LACK(name) all.name = lacking;
  FOR_EACH_FUNCTION(LACK)
  all.clGetPlatformIDs = no_platforms;
  return all;
}();

// `first`, with its null routes taken from `second`.
Routes combined(Routes first, const Routes& second) {
#define COMBINE(name) fall_back(first.name, second.name);
  FOR_EACH_FUNCTION(COMBINE)
  return first;
}

template <class Find>
Routes routes_from(Find find) {
  Routes found{};
#define FIND(name) found.name = reinterpret_cast<decltype(found.name)>(find(#name));
  FOR_EACH_FUNCTION(FIND)
  return found;
}

// NVIDIA's loader does not export the functions of extensions, but it has them.
Routes with_unexported_functions(const Routes& exported) {
  if (exported.clGetExtensionFunctionAddress == nullptr) return exported;
  return combined(
      exported, routes_from([&](std::string_view name) {
        const bool is_extension = name.ends_with("KHR") || name.ends_with("EXT");
        return is_extension ? outside_stand_ins(exported.clGetExtensionFunctionAddress(name.data()))
                            : nullptr;
      }));
}

// Returns the layer's hooks, which are null where it lets a call pass.
Routes start_layer(const Routes& real) {
  const std::string path =
      (std::filesystem::path(own_path()).parent_path() / CLLEAK_LAYER_FROM_STAND_IN)
          .lexically_normal()
          .generic_string();
  void* layer = open_library(path, Binding::lazy);
  if (layer == nullptr) throw std::runtime_error(library_error());
  using InitLayer = cl_int (*)(cl_uint, const cl_icd_dispatch*, cl_uint*, const cl_icd_dispatch**);
  const auto init_layer = reinterpret_cast<InitLayer>(find_symbol(layer, "clInitLayer"));
  cl_uint entries = sizeof(cl_icd_dispatch) / sizeof(void*);
  const cl_icd_dispatch* table = nullptr;
  if (init_layer == nullptr || init_layer(entries, &real, &entries, &table) != CL_SUCCESS)
    throw std::runtime_error(
        "the layer cannot work with this OpenCL library, which may be too old");
  Routes hooks{};
  std::memcpy(static_cast<cl_icd_dispatch*>(&hooks), table, entries * sizeof(void*));
  return hooks;
}

// `routes` is good for use after each step, since a driver may call OpenCL as it starts.
void find_routes(Routes& routes) {
  void* loader = open_real_loader();
  const Routes exported =
      routes_from([&](const char* name) { return real_function(loader, name); });
  prepare_real_loader(reinterpret_cast<void*>(exported.clGetPlatformIDs));
  routes = combined(exported, without_loader);

  // A loader that has layers starts them now. To start ours again would make a circle of calls.
  cl_uint platforms = 0;
  routes.clGetPlatformIDs(0, nullptr, &platforms);
  if (routes.clGetExtensionFunctionAddress("clleak_mark") != nullptr) return;

  const Routes real = with_unexported_functions(exported);
  routes = combined(real, without_loader);
  routes = combined(start_layer(real), routes);
}

thread_local const Routes* under_way = nullptr;

template <auto route, class Result, class... Arguments>
Result CL_API_CALL start_and_call(Arguments... arguments) {
  return (start().*route)(arguments...);
}

constexpr Routes before_start = [] {
  Routes all{};
#define START(name) all.name = start_and_call<&Routes::name>;
  FOR_EACH_FUNCTION(START)
  return all;
}();

}  // namespace

bool is_starting() { return under_way != nullptr; }

// It takes no lock, because a thread may come here with the dynamic linker's lock, which another
// thread in here would be waiting for. Threads that race each do the work, which is safe to repeat.
const Routes& start() noexcept {
  if (under_way != nullptr) return *under_way;

  if (const Routes* known = current_routes; known != &before_start) return *known;

  const int program_errno = errno;
  const NoCancellation no_cancellation;
  std::unique_ptr<Routes> found(new (std::nothrow) Routes(without_loader));
  if (found == nullptr) return without_loader;
  under_way = found.get();
  try {
    find_routes(*found);
  } catch (const std::exception& problem) {
    write_without_signals(
        standard_error, "clleak: this process is not audited: " + printable(problem.what()) + "\n");
  }
  under_way = nullptr;
  library_error();  // a failed look-up must not show in the program's dlerror()
  errno = program_errno;

  const Routes* first = &before_start;
  return current_routes.compare_exchange_strong(first, found.get()) ? *found.release() : *first;
}

constinit std::atomic<const Routes*> current_routes = &before_start;

}  // namespace clleak::stand_in
