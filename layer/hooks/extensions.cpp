#include "layer/hooks/extensions.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>

#include "layer/hooks/argument_handlers.hpp"
#include "layer/hooks/command_handlers.hpp"
#include "layer/hooks/hook_table.hpp"
#include "layer/hooks/object_handlers.hpp"
#include "layer/hooks/query_handlers.hpp"

namespace clleak::layer {
namespace {

using namespace handlers;

// Debian 12's headers lack these, or have them only beside another library's.
using clRemapCommandBufferKHR_fn = cl_command_buffer_khr (*)(cl_command_buffer_khr, cl_bool,
                                                             cl_uint, const cl_command_queue*,
                                                             cl_uint, const void*, void*, cl_int*);
using clSVMAllocWithPropertiesKHR_fn = void* (*)(cl_context, const cl_properties*, cl_uint, size_t,
                                                 cl_int*);
using clSVMFreeWithPropertiesKHR_fn = cl_int (*)(cl_context, const cl_properties*, cl_bitfield,
                                                 void*);
using clCreateFromVA_APIMediaSurfaceINTEL_fn = cl_mem (*)(cl_context, cl_mem_flags, void*, cl_uint,
                                                          cl_int*);
using clEnqueueAcquireVA_APIMediaSurfacesINTEL_fn = decltype(driver.clEnqueueAcquireGLObjects);
using clEnqueueReleaseVA_APIMediaSurfacesINTEL_fn = decltype(driver.clEnqueueReleaseGLObjects);

template <class Function, class Handler, class Name>
class Extension;

// Each platform's function gets a hook of its own, so a call reaches the one that was looked up.
template <class Result, class... Arguments, class Handler, class Name>
class Extension<Result (*)(Arguments...), Handler, Name> {
 public:
  // Null if there are too many platforms.
  static void* hook_for(void* function) {
    constexpr auto hooks = make_hooks(std::make_index_sequence<most_platforms>());
    for (std::size_t index = 0; index < most_platforms; ++index) {
      void* known = nullptr;
      if (functions[index].compare_exchange_strong(known, function) || known == function)
        return reinterpret_cast<void*>(hooks[index]);
    }
    return nullptr;
  }

 private:
  using Function = Result (*)(Arguments...);
  static constexpr std::size_t most_platforms = 8;

  __attribute__((noinline)) static Result call(std::size_t index, Arguments... arguments) {
    return intercept<Handler>(Name{}(), reinterpret_cast<Function>(functions[index].load()),
                              arguments...);
  }

  template <std::size_t index>
  static Result CL_API_CALL hook(Arguments... arguments) {
    return call(index, arguments...);
  }

  template <std::size_t... indexes>
  static constexpr std::array<Function, most_platforms> make_hooks(
      std::index_sequence<indexes...>) {
    return {hook<indexes>...};
  }

  static inline std::array<std::atomic<void*>, most_platforms> functions{};
};

struct ExtensionRule {
  std::string_view name;
  void* (*hook_for)(void* function);
};

template <class Function, class Handler, class Name>
constexpr ExtensionRule rule(Name name) {
  return {name(), Extension<Function, Handler, Name>::hook_for};
}

#define EXTENSION(function, ...) rule<function##_fn, __VA_ARGS__>([] { return #function; })

// The calls that record into a command buffer are left alone: their parameters differ between
// drivers. NOLINTNEXTLINE(modernize-avoid-c-arrays): so that the compiler counts the lines
constexpr ExtensionRule extension_rules[] = {
    EXTENSION(clCreateCommandQueueWithPropertiesKHR, Create<CommandQueue>),
    EXTENSION(clCreateProgramWithILKHR, Create<InContext<ObjectType::program>>),
    EXTENSION(clCreateBufferWithPropertiesINTEL, Create<Buffer>),
    EXTENSION(clCreateFromVA_APIMediaSurfaceINTEL, Create<InContext<ObjectType::image>>),
    EXTENSION(clEnqueueAcquireVA_APIMediaSurfacesINTEL, Enqueue<>),
    EXTENSION(clEnqueueAcquireExternalMemObjectsKHR, Enqueue<>),
    EXTENSION(clEnqueueMigrateMemObjectEXT, Enqueue<>),
    EXTENSION(clEnqueueReleaseVA_APIMediaSurfacesINTEL, Cleanup),
    EXTENSION(clEnqueueReleaseExternalMemObjectsKHR, Cleanup),

    // Shared memory
    EXTENSION(clSVMAllocWithPropertiesKHR, Create<Svm>),
    EXTENSION(clSVMFreeWithPropertiesKHR, Free<ObjectType::svm, true>),
    EXTENSION(clHostMemAllocINTEL, Create<Usm>),
    EXTENSION(clDeviceMemAllocINTEL, Create<Usm>),
    EXTENSION(clSharedMemAllocINTEL, WithOptionalDevice<Create<Usm>>),
    EXTENSION(clMemFreeINTEL, Free<ObjectType::usm>),
    EXTENSION(clMemBlockingFreeINTEL, Free<ObjectType::usm, true>),
    EXTENSION(clGetMemAllocInfoINTEL, Use),
    EXTENSION(clSetKernelArgMemPointerINTEL, SetPointerArgument),
    EXTENSION(clEnqueueMemcpyINTEL, CopyPointers),
    EXTENSION(clEnqueueMemFillINTEL, Enqueue<1>),
    EXTENSION(clEnqueueMemsetINTEL, Enqueue<1>),
    EXTENSION(clEnqueueMemAdviseINTEL, Enqueue<1>),
    EXTENSION(clEnqueueMigrateMemINTEL, Enqueue<1>),

    // Command buffers
    EXTENSION(clCreateCommandBufferKHR, Create<CommandBuffer>),
    EXTENSION(clRemapCommandBufferKHR, Create<CommandBuffer>),
    EXTENSION(clRetainCommandBufferKHR, Retain),
    EXTENSION(clReleaseCommandBufferKHR, Release),
    EXTENSION(clFinalizeCommandBufferKHR, Use),
    EXTENSION(clGetCommandBufferInfoKHR, Query<>),
    EXTENSION(clEnqueueCommandBufferKHR, EnqueueCommandBuffer),

    // Semaphores
    EXTENSION(clCreateSemaphoreWithPropertiesKHR, Create<InContext<ObjectType::semaphore>>),
    EXTENSION(clRetainSemaphoreKHR, Retain),
    EXTENSION(clReleaseSemaphoreKHR, Release),
    EXTENSION(clGetSemaphoreInfoKHR, Query<>),
    EXTENSION(clEnqueueWaitSemaphoresKHR, Enqueue<>),
    EXTENSION(clEnqueueSignalSemaphoresKHR, Enqueue<>),
};

bool creates(std::string_view name) {
  constexpr std::array<std::string_view, 4> verbs = {"clCreate", "clImport", "clClone", "clRemap"};
  return std::ranges::any_of(verbs,
                             [&](std::string_view verb) { return name.starts_with(verb); }) ||
         (name.find("Alloc") != std::string_view::npos && !name.starts_with("clGet"));
}

void note_unknown(std::string_view name) {
  const bool enqueues = name.starts_with("clEnqueue");
  if (!enqueues && !creates(name)) return;
  (enqueues ? unseen.events : unseen.objects) = true;
  record([&](Recorder& recorder) {
    const Index text = recorder.names.intern(name);
    for (Index& index : recorder.ledger.header().unknown_extensions) {
      Index known = 0;
      if (std::atomic_ref(index).compare_exchange_strong(known, text) || known == text) return;
    }
  });
}

}  // namespace

void* hook_extension(std::string_view name, void* function) {
  // A function with a slot is the loader's own, and comes back through the layer.
  if (std::ranges::count(slot_rules(), name, &SlotRule::name) > 0) return function;
  const auto* known = std::ranges::find(extension_rules, name, &ExtensionRule::name);
  if (void* hook = known != std::end(extension_rules) ? known->hook_for(function) : nullptr)
    return hook;
  note_unknown(name);
  return function;
}

}  // namespace clleak::layer
