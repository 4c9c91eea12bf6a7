// mmap and its family. A range is given up before the kernel frees it, since another thread may get
// it at once.
#include "common/platform/interposing.hpp"
#include "tools/interposer/events.hpp"

namespace clleak::interposer {
namespace {

using heap::Mapped;

void note_mapping(const heap::Caller& caller, AddressRange range, Mapped content) {
  tell_listener(
      [&](heap::Listener& listener) { listener.mapped(this_thread, caller, range, content); });
}

}  // namespace

void* on_mmap(void* at, std::size_t bytes, int protection, int flags, int file, std::int64_t offset)
    CLLEAK_INTERPOSES("mmap");
void* on_mmap(void* at, std::size_t bytes, int protection, int flags, int file,
              std::int64_t offset) {
  void* start = next().mmap(at, bytes, protection, flags, file, offset);
  Mapped content = allows_writing(protection) ? Mapped::writable : Mapped::reserved;
  if (!is_anonymous_mapping(flags)) content = Mapped::other;
  if (is_mapping(start) && (content != Mapped::other || replaces_mapping(flags)))
    note_mapping(CLLEAK_CALLER("mmap"), pages_at(start, bytes), content);
  return start;
}
decltype(on_mmap) on_mmap64 CLLEAK_INTERPOSES("mmap64") __attribute__((alias("mmap")));

int on_munmap(void* start, std::size_t bytes) CLLEAK_INTERPOSES("munmap");
int on_munmap(void* start, std::size_t bytes) {
  const heap::Caller caller = CLLEAK_CALLER("munmap");
  tell_listener([&](heap::Listener& listener) {
    if (shared.watches_frees && this_thread.running != heap::Running::driver)
      listener.freeing(this_thread, caller, pages_at(start, bytes));
    listener.mapped(this_thread, caller, pages_at(start, bytes), Mapped::other);
  });
  return next().munmap(start, bytes);
}

int on_mprotect(void* start, std::size_t bytes, int protection) CLLEAK_INTERPOSES("mprotect");
int on_mprotect(void* start, std::size_t bytes, int protection) {
  const int result = next().mprotect(start, bytes, protection);
  if (result != 0 || !allows_writing(protection)) return result;
  const heap::Caller caller = CLLEAK_CALLER("mprotect");
  tell_listener([&](heap::Listener& listener) {
    listener.made_writable(this_thread, caller, pages_at(start, bytes));
  });
  return result;
}

// The last argument is optional. It comes in a register, and the kernel reads it only if the flags
// say so.
void* on_mremap(void* old, std::size_t old_bytes, std::size_t bytes, int flags, void* target)
    CLLEAK_INTERPOSES("mremap");
void* on_mremap(void* old, std::size_t old_bytes, std::size_t bytes, int flags, void* target) {
  const heap::Caller caller = CLLEAK_CALLER("mremap");
  Mapped content = Mapped::other;
  tell_listener([&](heap::Listener& listener) {
    content = listener.mapped(this_thread, caller, pages_at(old, old_bytes), Mapped::other);
  });
  void* start = next().mremap(old, old_bytes, bytes, flags, target);
  note_mapping(caller, is_mapping(start) ? pages_at(start, bytes) : pages_at(old, old_bytes),
               content);
  return start;
}

}  // namespace clleak::interposer
