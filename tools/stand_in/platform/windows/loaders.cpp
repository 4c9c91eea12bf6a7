#include "tools/stand_in/platform/windows/loaders.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "common/ledger/run_protocol.hpp"
#include "common/options/options_variable.hpp"
#include "common/platform/processes.hpp"
#include "common/platform/threads.hpp"
#include "common/platform/windows/image.hpp"
#include "common/platform/windows/injection.hpp"
#include "common/text/module_names.hpp"
#include "tools/stand_in/real_loader.hpp"
#include "tools/stand_in/routes.hpp"

// Where a jump leads until its first call. That has its record in rax. It keeps the registers that
// may hold arguments, asks where to go, and goes there as if it had never run.
extern "C" void clleak_first_call();
__asm__(R"(
  .text
  .seh_proc clleak_first_call
clleak_first_call:
  sub $0x28, %rsp
  .seh_stackalloc 0x28
  .seh_endprologue
  mov %rcx, 0x30(%rsp)
  mov %rdx, 0x38(%rsp)
  mov %r8, 0x40(%rsp)
  mov %r9, 0x48(%rsp)
  mov %rax, %rcx
  call clleak_find_target
  mov 0x30(%rsp), %rcx
  mov 0x38(%rsp), %rdx
  mov 0x40(%rsp), %r8
  mov 0x48(%rsp), %r9
  add $0x28, %rsp
  rex64 jmp *%rax
  .seh_endproc
)");

namespace clleak::stand_in {
namespace {

struct Function {
  std::string_view name;
  void* (*route_in)(const Routes&);
};

#define FUNCTION(name) \
  Function{#name, [](const Routes& routes) { return reinterpret_cast<void*>(routes.name); }},
constexpr std::array all_functions = {FOR_EACH_FUNCTION(FUNCTION)};

struct Loader;

struct Jump {
  std::atomic<void*> target = reinterpret_cast<void*>(clleak_first_call);
  Loader* loader = nullptr;
  const Function* function = nullptr;
  void* real = nullptr;  // null if the loader does not export it
};

struct [[gnu::packed]] JumpCode {
  std::array<std::uint8_t, 2> load_rax = {0x48, 0xb8};
  const Jump* record = nullptr;
  std::array<std::uint8_t, 6> jump_by_rax = {0xff, 0x20};
};

struct Loader {
  LoadedModule module;
  JumpCode* code;  // one for each of `jumps`
  std::array<Jump, all_functions.size()> jumps;
  std::atomic<bool> is_loaded = true;
  std::atomic<bool> was_called = false;
  Loader* next = nullptr;
};

// Only the holder of the DLL loader's lock adds to it, and nothing is taken out.
std::atomic<Loader*> loaders = nullptr;
// The first that the program has called. The layer can stand in front of only one.
std::atomic<Loader*> called_loader = nullptr;

const Options& options() {
  static const Options& given =
      *new Options(parse_options_variable(environment_variable(options_variable)).options);
  return given;
}

Image image_of(const LoadedModule& module) {
  return Image::loaded_at(std::bit_cast<const void*>(module.bias));
}

Loader* loader_at(std::uintptr_t address) {
  Loader* loader = loaders;
  while (loader != nullptr && !(loader->is_loaded && loader->module.range.contains(address)))
    loader = loader->next;
  return loader;
}

// A driver may export all the same functions, so it goes by the name unless --preload says
// otherwise.
bool is_loader(const LoadedModule& module) {
  const bool any_name_will_do = options().preload && !module.name.empty();
  return (any_name_will_do || has_loaders_name(file_name_in(module.name))) &&
         image_of(module).find_export("clGetPlatformIDs") != nullptr;
}

void tell_of_miss(Notice::Topic topic, const LoadedModule& library) {
  LauncherLink().tell_of_miss(topic, this_process(), file_name_in(library.name));
}

// GetProcAddress, and the DLLs that are loaded later, then find the jumps.
bool redirect_exports(const LoadedModule& module) {
  auto* const base = std::bit_cast<std::byte*>(module.bias);
  constexpr std::size_t bytes = all_functions.size() * sizeof(JumpCode);
  auto* const code =
      reinterpret_cast<JumpCode*>(allocate_above(::GetCurrentProcess(), base, bytes));
  if (code == nullptr) return false;
  auto* const loader = new Loader{module, code, {}};
  for (std::size_t i = 0; i < all_functions.size(); ++i) code[i] = {.record = &loader->jumps.at(i)};
  DWORD before = 0;
  if (::VirtualProtect(code, bytes, PAGE_EXECUTE_READ, &before) == FALSE) {
    delete loader;
    return false;
  }
  ::FlushInstructionCache(::GetCurrentProcess(), code, bytes);

  loader->next = loaders;
  loaders = loader;
  // Two names may share a place in the table, so all are read before any is changed.
  const std::vector<Image::Export> exports = image_of(module).exports();
  std::vector<std::pair<const DWORD*, DWORD>> changes;
  for (const Image::Export& exported : exports) {
    const auto* function = std::ranges::find(all_functions, exported.name, &Function::name);
    if (function == all_functions.end()) continue;
    const std::ptrdiff_t index = function - all_functions.begin();
    Jump& jump = loader->jumps.at(index);
    jump.loader = loader;
    jump.function = function;
    jump.real = base + *exported.address;
    changes.emplace_back(exported.address, reinterpret_cast<std::byte*>(&code[index]) - base);
  }
  return std::ranges::all_of(changes, [](const auto& change) {
    return overwrite(::GetCurrentProcess(), change.first, &change.second, sizeof(DWORD));
  });
}

// For those that were bound before the exports changed.
void redirect_imports(const LoadedModule& module) {
  for (const Image::Import& import : image_of(module).imports()) {
    const Loader* loader = loader_at(std::bit_cast<std::uintptr_t>(*import.address));
    if (loader == nullptr) continue;
    const auto* jump = std::ranges::find_if(loader->jumps, [&](const Jump& known) {
      return known.real == *import.address &&
             (import.name.empty() || known.function->name == import.name);
    });
    if (jump == loader->jumps.end()) continue;
    const void* code = loader->code + (jump - loader->jumps.begin());
    if (!overwrite(::GetCurrentProcess(), import.address, &code, sizeof code))
      tell_of_miss(Notice::Topic::missed_calls, loader->module);
  }
}

// Such a loader starts its layers in the first call, and then passes look-ups through them.
bool leads_to_layer(void* loader) {
  const auto get_platforms =
      reinterpret_cast<decltype(&clGetPlatformIDs)>(real_function(loader, "clGetPlatformIDs"));
  const auto look_up = reinterpret_cast<void* (*)(const char*)>(
      real_function(loader, "clGetExtensionFunctionAddress"));
  cl_uint count = 0;
  get_platforms(0, nullptr, &count);
  return look_up != nullptr && look_up("clleak_mark") != nullptr;
}

void* target_of(Jump& jump) {
  Loader& loader = *jump.loader;
  const bool is_nested = is_starting();
  Loader* none = nullptr;
  if (!is_nested) called_loader.compare_exchange_strong(none, &loader);
  const bool is_first_call = !loader.was_called.exchange(true);
  if (&loader == called_loader) {
    // The launcher forgets this once it finds the ledger of a layer that has started.
    if (is_first_call) tell_of_miss(Notice::Topic::missed_library, loader.module);
    void* route = jump.function->route_in(start());
    if (!is_nested) jump.target = route;
    return route;
  }
  // If the first loader calls this one as it starts, it is only a wrapper, and all its calls are
  // seen.
  if (is_first_call && !is_nested && !leads_to_layer(std::bit_cast<void*>(loader.module.bias)))
    tell_of_miss(Notice::Topic::missed_calls, loader.module);
  return jump.target = jump.real;
}

}  // namespace

extern "C" __attribute__((used)) void* clleak_find_target(void* jump) noexcept {
  const KeepErrno keep_errno;
  try {
    return target_of(*static_cast<Jump*>(jump));
  } catch (const std::exception&) {  // there is no memory
    return static_cast<Jump*>(jump)->real;
  }
}

void redirect_calls_of(const LoadedModule& module) {
  // What is loaded as the loader starts lies behind it.
  if (is_starting()) return;
  if (loader_at(module.bias) == nullptr && is_loader(module)) {
    if (!redirect_exports(module)) tell_of_miss(Notice::Topic::missed_library, module);
    std::ranges::for_each(loaded_modules(), redirect_imports);
  } else if (loaders != nullptr) {
    redirect_imports(module);
  }
  if (is_other_opencl_library(module)) tell_of_miss(Notice::Topic::missed_library, module);
}

void forget_loader(const LoadedModule& module) {
  Loader* loader = loader_at(module.bias);
  if (loader == nullptr) return;
  loader->is_loaded = false;
  ::VirtualFree(loader->code, 0, MEM_RELEASE);
}

bool is_other_opencl_library(const LoadedModule& module) {
  const std::vector<Image::Export> exports = image_of(module).exports();
  return loader_at(module.bias) == nullptr &&
         std::ranges::any_of(exports, [](const Image::Export& one) {
           return one.name == "clGetPlatformIDs" || one.name == "clGetExtensionFunctionAddress";
         });
}

std::string own_path() { return module_path_at(&loaders); }

void* open_real_loader() {
  // The routes lead into it from now on.
  void* called = std::bit_cast<void*>(called_loader.load()->module.bias);
  keep_module_loaded(called);
  if (options().loader.empty()) return called;
  void* chosen = open_library(options().loader, Binding::lazy);
  if (chosen == nullptr) throw std::runtime_error(options().loader + ": " + library_error());
  return chosen;
}

void* real_function(void* loader, const char* name) {
  const Loader* redirected = loader_at(std::bit_cast<std::uintptr_t>(loader));
  const auto* function = std::ranges::find(all_functions, name, &Function::name);
  void* real =
      redirected != nullptr ? redirected->jumps.at(function - all_functions.begin()).real : nullptr;
  return real != nullptr ? real : find_symbol(loader, name);
}

// A DLL calls its own exports directly.
void prepare_real_loader(void* /*function*/) {}

// The loader gives the addresses of its own code, and never those of the jumps.
void* outside_stand_ins(void* function) { return function; }

}  // namespace clleak::stand_in
