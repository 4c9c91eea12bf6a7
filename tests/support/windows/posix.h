// The calls of POSIX that the tests and their programs make, as far as Windows has their like.
// The build puts it before each of their files.
#pragma once

// NOLINTBEGIN(modernize-*): it serves C too
#include <malloc.h>
#include <stddef.h>
#include <sys/types.h>

// These stand for TerminateProcess, with the status that a shell would give.
#define SIGKILL 9
#define SIGUSR1 10
#define SIGTRAP 5
#define RTLD_LAZY 0
#define RTLD_LOCAL 0
#define RTLD_NOW 0
#define PROT_NONE 0
#define PROT_READ 1
#define PROT_WRITE 2
#define PROT_EXEC 4
#define MAP_ANONYMOUS 0
#define MAP_PRIVATE 0
#define MAP_FIXED 0
#define WIFEXITED(status) ((status) >= 0)

#ifdef __cplusplus
extern "C" {
#endif

void* dlopen(const char* path, int mode);
void* dlsym(void* library, const char* name);
int dlclose(void* library);

void* mmap(void* address, size_t bytes, int protection, int flags, int file, off_t offset);
int mprotect(void* address, size_t bytes, int protection);
int munmap(void* address, size_t bytes);

int kill(pid_t pid, int signal);
int pause(void);
unsigned alarm(unsigned seconds);
int setenv(const char* name, const char* value, int overwrite);

// These end the program with a message, since their tests need the tag [linux].
int fork(void);
pid_t waitpid(pid_t pid, int* status, int options);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*)
