#include "pocl_bridge.hpp"

#include <windows.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <thread>
#include <tuple>
#include <utility>

#include "any_call.hpp"

#define ON_LINUX __attribute__((sysv_abi))

namespace mock {
namespace {

// PoCL's own threads are unknown to Wine, and must not run a program's code. They leave their
// callbacks here for Windows threads, and both sides sleep by Linux's own call.
struct Callback {
  AnyFunction* function = nullptr;
  std::array<Word, 4> arguments{};
  std::atomic<int> is_done = 0;

  void run() const {
    const auto [a, b, c, d] = arguments;
    std::bit_cast<void (*)(Word, Word, Word, Word)>(function)(a, b, c, d);
  }
};
std::atomic<Callback*> waiting = nullptr;
std::atomic<int> posts = 0;

void futex(std::atomic<int>& word, Word operation, Word value) {
  Word result = 202;
  asm volatile("xor %%r10d, %%r10d; syscall"
               : "+a"(result)
               : "D"(&word), "S"(operation), "d"(value)
               : "rcx", "r10", "r11", "memory");
}
void sleep_while(std::atomic<int>& word, int value) { futex(word, 128, value); }
void wake_one(std::atomic<int>& word) { futex(word, 129, 1); }

[[noreturn]] void serve_callbacks() {
  for (;;) {
    const int seen = posts;
    Callback* callback = waiting.exchange(nullptr);
    if (callback == nullptr) {
      sleep_while(posts, seen);
      continue;
    }
    callback->run();
    callback->is_done = 1;
    wake_one(callback->is_done);
  }
}

// A thread of PoCL's inherits the Windows block of the thread that made it, but not its Linux one.
// So each Windows thread notes the second in the field of the first that is free for any use.
Word linux_thread() {
  Word block = 0;
  asm volatile("mov %%fs:0, %0" : "=r"(block));
  return block;
}
Word& owner_of_windows_block() {
  return *std::bit_cast<Word*>(&reinterpret_cast<NT_TIB*>(::NtCurrentTeb())->ArbitraryUserPointer);
}

void call_back(AnyFunction* function, std::array<Word, 4> arguments) {
  Callback callback{function, arguments};
  if (owner_of_windows_block() == linux_thread()) return callback.run();
  for (Callback* none = nullptr; !waiting.compare_exchange_weak(none, &callback);) none = nullptr;
  ++posts;
  wake_one(posts);
  while (callback.is_done == 0) sleep_while(callback.is_done, 0);
}

// It takes the place of the program's data, which is the last argument of each callback.
struct Registration {
  AnyFunction* function;
  Word data;
};

template <std::size_t count>
ON_LINUX void relay(Word a, Word b, Word c, Word d) {
  std::array arguments = {a, b, c, d};
  const Registration& registration = *std::bit_cast<Registration*>(arguments[count - 1]);
  arguments[count - 1] = registration.data;
  call_back(registration.function, arguments);
}

std::atomic<AnyFunction*> native_kernel = nullptr;
ON_LINUX void relay_native_kernel(Word data) { call_back(native_kernel, {data}); }

struct CallbackParameter {
  std::size_t slot;
  std::size_t position;
  void(ON_LINUX* relay)(Word, Word, Word, Word);
};
const std::array<CallbackParameter, 10> callback_parameters = {{
    {SLOT_OF(clBuildProgram), 4, relay<2>},
    {SLOT_OF(clCompileProgram), 7, relay<2>},
    {SLOT_OF(clCreateContext), 3, relay<4>},
    {SLOT_OF(clCreateContextFromType), 2, relay<4>},
    {SLOT_OF(clEnqueueSVMFree), 3, relay<4>},
    {SLOT_OF(clLinkProgram), 6, relay<2>},
    {SLOT_OF(clSetContextDestructorCallback), 1, relay<2>},
    {SLOT_OF(clSetEventCallback), 2, relay<3>},
    {SLOT_OF(clSetMemObjectDestructorCallback), 1, relay<2>},
    {SLOT_OF(clSetProgramReleaseCallback), 1, relay<2>},
}};

// PoCL's table, and after it the functions of extensions that have been looked up.
constexpr std::size_t table_slots = std::tuple_size_v<Slots>;
std::array<std::atomic<Word>, table_slots + 40> functions;

Word bridge_to(std::size_t slot);

Word bridge_to_extension(Word function) {
  for (std::size_t slot = table_slots; function != 0 && slot < functions.size(); ++slot) {
    if (Word known = 0;
        functions.at(slot).compare_exchange_strong(known, function) || known == function)
      return bridge_to(slot);
  }
  return 0;
}

Word call_pocl(std::size_t slot, Arguments arguments) {
  owner_of_windows_block() = linux_thread();
  const auto* callback = std::ranges::find(callback_parameters, slot, &CallbackParameter::slot);
  if (callback != callback_parameters.end() && arguments.at(callback->position) != 0) {
    Word& function = arguments.at(callback->position);
    Word& data = arguments.at(callback->position + 1);
    data = std::bit_cast<Word>(new Registration{std::bit_cast<AnyFunction*>(function), data});
    function = std::bit_cast<Word>(callback->relay);
  }
  if (slot == SLOT_OF(clEnqueueNativeKernel) && arguments[1] != 0) {
    native_kernel = std::bit_cast<AnyFunction*>(
        std::exchange(arguments[1], std::bit_cast<Word>(&relay_native_kernel)));
  }
  const auto [ANY_ARGUMENTS] = arguments;
  const Word result =
      std::bit_cast<Word(ON_LINUX*)(ANY_PARAMETERS)>(functions.at(slot).load())(ANY_ARGUMENTS);
  return slot == SLOT_OF(clGetExtensionFunctionAddressForPlatform) ? bridge_to_extension(result)
                                                                   : result;
}

template <std::size_t slot>
Word bridge(ANY_PARAMETERS) {
  return call_pocl(slot, {ANY_ARGUMENTS});
}

Word bridge_to(std::size_t slot) {
  constexpr auto all = []<std::size_t... slots>(std::index_sequence<slots...>) {
    return std::array{bridge<slots>...};
  }
  (std::make_index_sequence<functions.size()>());
  return std::bit_cast<Word>(all.at(slot));
}

}  // namespace

cl_platform_id open_pocl(cl_icd_dispatch& table) {
  HMODULE wines = ::LoadLibraryA(WINES_LOADER);
  const auto get_platforms =
      std::bit_cast<decltype(&clGetPlatformIDs)>(::GetProcAddress(wines, "clGetPlatformIDs"));
  cl_platform_id found = nullptr;
  if (get_platforms == nullptr || get_platforms(1, &found, nullptr) != CL_SUCCESS) return nullptr;
  // Or Wine would give its DLL to whoever next asks for that name. PoCL itself stays.
  ::FreeLibrary(wines);

  const Slots& pocls = **reinterpret_cast<const Slots**>(found);
  Slots bridges{};
  for (std::size_t slot = 0; slot < table_slots; ++slot) {
    functions.at(slot) = pocls.at(slot);
    if (pocls.at(slot) != 0) bridges.at(slot) = bridge_to(slot);
  }
  table = std::bit_cast<cl_icd_dispatch>(bridges);
  // One callback may wait for another.
  for (int i = 0; i < 4; ++i) std::thread(serve_callbacks).detach();
  return found;
}

}  // namespace mock
