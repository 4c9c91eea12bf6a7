// Preloaded, it makes the disk seem full once FREE_KIB have been reserved.
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

int posix_fallocate(int file, off_t offset, off_t length) {
  const char* room = getenv("FREE_KIB");
  if (room == NULL || offset + length > strtol(room, NULL, 10) * 1024) return ENOSPC;
  return ftruncate(file, offset + length) == 0 ? 0 : errno;
}
