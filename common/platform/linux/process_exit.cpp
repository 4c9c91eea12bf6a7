#include "common/platform/process_exit.hpp"

#include <dlfcn.h>
#include <elf.h>
#include <gnu/lib-names.h>
#include <pthread.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "common/platform/linux/dynamic_linker.hpp"
#include "common/platform/linux/last_moments.hpp"
#include "common/platform/signals.hpp"

namespace clleak {

static_assert(SIGBUS == signals::bus_error && SIGTERM == signals::terminate && SIGSYS == 31);

void call_around_fork(void (*before)(), void (*in_parent)(), void (*in_child)()) {
  ::pthread_atfork(before, in_parent, in_child);
  using Register = int(void (*)(), void (*)(), void (*)(), void* module);
  if (void* other = in_programs_c_library("__register_atfork"))
    reinterpret_cast<Register*>(other)(before, in_parent, in_child, nullptr);
}

// The destructor of a thread_local would do, but to register one takes the dynamic linker's lock.
void call_at_end_of_thread(void (*handler)(void*)) {
  static pthread_key_t key = 0;
  static const bool has_key =
      programs_version_of(::pthread_key_create, "pthread_key_create")(&key, handler) == 0;
  if (has_key) programs_version_of(::pthread_setspecific, "pthread_setspecific")(key, &key);
}

void call_at_exit(void (*handler)(int, void*)) {
  programs_version_of(::on_exit, "on_exit")(handler, nullptr);
}

void flush_stdio_for_exit() { programs_version_of(::fcloseall, "fcloseall")(); }

void park_crashing_threads() {
  struct sigaction park {};
  park.sa_handler = [](int) {
    for (;;) ::pause();
  };
  for (const int crash : crash_signals) ::sigaction(crash, &park, nullptr);
}

// That is the C library's own exit(), whoever else defines a function of that name.
std::vector<AddressRange> code_of_exit() {
  void* library = ::dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);
  void* function = in_programs_c_library("exit");
  if (function == nullptr && library != nullptr) function = ::dlsym(library, "exit");
  Dl_info unused{};
  void* symbol = nullptr;
  if (::dladdr1(function, &unused, &symbol, RTLD_DL_SYMENT) == 0 || symbol == nullptr) return {};
  const auto start = reinterpret_cast<std::uintptr_t>(function);
  return {{start, start + static_cast<const Elf64_Sym*>(symbol)->st_size}};
}

}  // namespace clleak
