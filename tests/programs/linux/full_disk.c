// Preloaded, it makes the disk seem full once a file has FREE_KIB.
#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static off_t room(void) {
  const char* kibibytes = getenv("FREE_KIB");
  return kibibytes != NULL ? strtol(kibibytes, NULL, 10) * 1024 : 0;
}

int posix_fallocate(int file, off_t offset, off_t length) {
  (void)file;
  return offset + length > room() ? ENOSPC : 0;
}

// A mapped page past the file's end faults just as one does that the disk has no block for.
int truncate(const char* file, off_t length) {
  return (int)syscall(SYS_truncate, file, length < room() ? length : room());
}
