// Calls from stacks other than the thread's own, and from plug-ins that come and go.
#include <dlfcn.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <csignal>
#include <functional>
#include <iostream>
#include <span>
#include <utility>

#include "session.hpp"

namespace {

// It has unreadable pages on both sides.
std::span<char> guarded_stack() {
  constexpr std::size_t bytes = 128 << 10;
  auto* mapped =
      static_cast<char*>(::mmap(nullptr, 3 * bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  expect(::mprotect(mapped + bytes, bytes, PROT_READ | PROT_WRITE) == 0, "a stack");
  return {mapped + bytes, bytes};
}

std::function<void()> fibres_work;
void start_fibre() { fibres_work(); }

// Prints how many bytes of a fibre's stack the work has written to.
void print_stack_use(const char* name, const std::function<void()>& work) {
  constexpr char paint = 0x5a;
  const std::span<char> stack = guarded_stack();
  std::ranges::fill(stack, paint);
  ucontext_t caller{};
  ucontext_t fibre{};
  ::getcontext(&fibre);
  fibre.uc_stack = {stack.data(), 0, stack.size()};
  fibre.uc_link = &caller;
  fibres_work = work;
  ::makecontext(&fibre, start_fibre, 0);
  ::swapcontext(&caller, &fibre);
  const auto deepest = std::ranges::find_if(stack, [](char byte) { return byte != paint; });
  std::cout << name << ' ' << stack.end() - deepest << '\n';
}

#ifdef __x86_64__
// Its unwind table knows nothing of the switch, and leads past the new stack's top.
extern "C" void call_on_other_stack(void* top, void (*function)());
__asm__(R"(
  .pushsection .text
call_on_other_stack:
  .cfi_startproc
  push %rbx
  .cfi_def_cfa_offset 16
  mov %rsp, %rbx
  mov %rdi, %rsp
  call *%rsi
  mov %rbx, %rsp
  pop %rbx
  ret
  .cfi_endproc
  .popsection
)");
#endif

}  // namespace

// For the fake driver, which needs so little that it hides nothing of the layer's use.
SCENARIO(stack_use) {
  const Session session;
  cl_program program = session.program();
  std::vector<cl_mem> buffers(5000);
  cl_kernel kernel = nullptr;
  cl_command_queue queue = nullptr;
  const auto launch = [&](cl_event* done) {
    const std::size_t one = 1;
    ok(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &one, nullptr, 0, nullptr, done));
  };
  print_stack_use("queue", [&] { queue = session.new_queue(); });
  print_stack_use("kernel", [&] { kernel = clCreateKernel(program, "vector_add", nullptr); });
  print_stack_use("growth",
                  [&] { std::ranges::generate(buffers, [&] { return session.buffer(8); }); });
  print_stack_use("retain", [&] { ok(clRetainMemObject(session.scratch)); });
  print_stack_use("release", [&] { ok(clReleaseMemObject(session.scratch)); });
  print_stack_use("argument",
                  [&] { ok(clSetKernelArg(kernel, 0, sizeof(void*), buffers.data())); });
  print_stack_use("backlog", [&] {
    const Gate gate(session);
    gate.block(queue);
    for (int i = 0; i < 1500; ++i) launch(nullptr);
    for (cl_mem buffer : buffers) ok(clReleaseMemObject(buffer));
    ok(clSetKernelArg(kernel, 0, sizeof(void*), &session.scratch));
    gate.open();
  });
  print_stack_use("finish", [&] { ok(clFinish(queue)); });
  print_stack_use("wait", [&] {
    cl_event done = nullptr;
    launch(&done);
    ok(clWaitForEvents(1, &done));
    ok(clReleaseEvent(done));
  });
  print_stack_use("bad-call", [&] { clFinish(nullptr); });
  print_stack_use("last-release", [&] { ok(clReleaseCommandQueue(queue)); });
  ok(clReleaseKernel(kernel));
  ok(clReleaseProgram(program));
}

#ifdef __x86_64__
SCENARIO(hand_switched_stack) {
  const Session session;
  const std::span<char> stack = guarded_stack();
  char* const top = stack.data() + stack.size();
  fibres_work = [&] { expect(session.buffer(8) != nullptr, "a buffer"); };  // at: on fibre
  if (has_argument("in-handler")) {
    static std::function<void()> handlers_work;
    handlers_work =
        std::exchange(fibres_work, [] { expect(std::raise(SIGUSR1) == 0, "a signal"); });
    expect(std::signal(SIGUSR1, [](int) { handlers_work(); }) != SIG_ERR, "a handler");
  }
  // First the page above can be read, as a neighbour's could. Then it has been unmapped.
  for (const int above : {PROT_READ, PROT_NONE}) {
    ::mprotect(top, 4096, above);
    call_on_other_stack(top, start_fibre);
  }
}
#endif

// The plug-ins take turns. With `moving`, each load is at a new address.
SCENARIO(reload_plugins) {
  const Session session;
  const bool moves = has_argument("moving");
  for (int round = 0; round < number("rounds", 40); ++round) {
    void* plugin = ::dlopen(arguments().at(round % 2).c_str(), RTLD_NOW);
    if (plugin == nullptr) return expect(false, "the plug-in to load");
    void* use = ::dlsym(plugin, "use_context");
    reinterpret_cast<void (*)(cl_context, bool)>(use)(session.context, true);
    ::dlclose(plugin);
    char* page = static_cast<char*>(use) - reinterpret_cast<std::uintptr_t>(use) % 65536;
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;
    for (std::size_t offset = 0; moves && offset < 65536; offset += 4096)
      static_cast<void>(::mmap(page + offset, 1, PROT_NONE, flags, -1, 0));
  }
}
