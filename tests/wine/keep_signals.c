// For LD_PRELOAD under Wine, which needs its signal handlers to raise exceptions and to end
// threads. PoCL and its LLVM would put their own in their place.
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#include <dlfcn.h>
#include <signal.h>
#include <string.h>

static int is_in_pocl(const void* code) {
  Dl_info module;
  return dladdr(code, &module) != 0 && (strstr(module.dli_fname, "libLLVM") != NULL ||
                                        strstr(module.dli_fname, "libpocl") != NULL);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int sigaction(int signal, const struct sigaction* wanted, struct sigaction* before) {
  int (*next)(int, const struct sigaction*, struct sigaction*) = NULL;
  *(void**)&next = dlsym(RTLD_NEXT, "sigaction");
  return next(signal, is_in_pocl(__builtin_return_address(0)) ? NULL : wanted, before);
}
