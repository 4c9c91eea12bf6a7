#include <windows.h>

#include <array>
#include <bit>
#include <csignal>
#include <cstdio>
#include <cstdlib>

namespace {

DWORD pages_with(int protection) {
  if ((protection & PROT_EXEC) != 0) return PAGE_EXECUTE_READ;
  if ((protection & PROT_WRITE) != 0) return PAGE_READWRITE;
  return protection == PROT_NONE ? PAGE_NOACCESS : PAGE_READONLY;
}

int give_up_for_lack_of(const char* function) {
  static_cast<void>(std::fprintf(stderr, "the scenario expected Linux, for %s\n", function));
  std::_Exit(3);
}

}  // namespace

void* dlopen(const char* path, int /*mode*/) {
  std::array<wchar_t, MAX_PATH> wide{};
  ::MultiByteToWideChar(CP_UTF8, 0, path, -1, wide.data(), wide.size());
  return ::LoadLibraryW(wide.data());
}

void* dlsym(void* library, const char* name) {
  return std::bit_cast<void*>(::GetProcAddress(static_cast<HMODULE>(library), name));
}

int dlclose(void* library) { return ::FreeLibrary(static_cast<HMODULE>(library)) != 0 ? 0 : -1; }

void* mmap(void* address, size_t bytes, int protection, int /*flags*/, int /*file*/,
           off_t /*offset*/) {
  if (address != nullptr) ::VirtualFree(address, bytes, MEM_DECOMMIT);
  return ::VirtualAlloc(address, bytes, address != nullptr ? MEM_COMMIT : MEM_RESERVE | MEM_COMMIT,
                        pages_with(protection));
}

int mprotect(void* address, size_t bytes, int protection) {
  DWORD before = 0;
  return ::VirtualProtect(address, bytes, pages_with(protection), &before) != 0 ? 0 : -1;
}

int munmap(void* address, size_t /*bytes*/) {
  return ::VirtualFree(address, 0, MEM_RELEASE) != 0 ? 0 : -1;
}

// Like a signal, it is over before the process runs on.
int kill(pid_t pid, int signal) {
  HANDLE process = ::OpenProcess(PROCESS_TERMINATE | SYNCHRONIZE, FALSE, static_cast<DWORD>(pid));
  const bool has_ended = ::TerminateProcess(process, 128 + signal) != 0 &&
                         ::WaitForSingleObject(process, INFINITE) == WAIT_OBJECT_0;
  ::CloseHandle(process);
  return has_ended ? 0 : -1;
}

// The C runtime's own would only exit with status 3.
extern "C" int real_raise(int signal) __asm__("__real_raise");
extern "C" int raise_as_on_linux(int signal) __asm__("__wrap_raise");
int raise_as_on_linux(int signal) {
  if (signal == SIGKILL) ::TerminateProcess(::GetCurrentProcess(), 128 + signal);
  if (signal == SIGSEGV) ::RaiseException(EXCEPTION_ACCESS_VIOLATION, 0, 0, nullptr);
  return real_raise(signal);
}

int pause() { return static_cast<int>(::SleepEx(INFINITE, FALSE)); }

unsigned alarm(unsigned seconds) {
  HANDLE timer = nullptr;
  const auto end = [](void*, BOOLEAN) { ::TerminateProcess(::GetCurrentProcess(), EXIT_FAILURE); };
  ::CreateTimerQueueTimer(&timer, nullptr, end, nullptr, seconds * 1000, 0, 0);
  return 0;
}

int setenv(const char* name, const char* value, int /*overwrite*/) {
  return ::_putenv_s(name, value);
}

int fork() { return give_up_for_lack_of("fork"); }

pid_t waitpid(pid_t /*pid*/, int* /*status*/, int /*options*/) {
  return give_up_for_lack_of("waitpid");
}
