#include "common/platform/sandbox.hpp"

#include <fcntl.h>

#include <atomic>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <new>
#include <optional>
#include <string>

#include "common/platform/files.hpp"
#include "common/platform/side_stack.hpp"

namespace clleak {
namespace {

constexpr int all_filters = INT_MAX;
constexpr const char* own_status = "/proc/thread-self/status";

std::atomic<int> trusted_filters = all_filters;
std::atomic<bool> has_own_filter = false;

// `label` starts with a newline. Nothing if the file cannot be read, or lacks that line.
std::optional<int> number_in_status(const char* path, const char* label) {
  const NoCancellation no_cancellation;
  const BorrowedMemory memory;  // the caller may have little stack
  char* text = reinterpret_cast<char*>(memory.data());
  const std::int64_t size = read_at(UniqueFd(::open(path, O_RDONLY | O_CLOEXEC)), 0,
                                    {memory.data(), BorrowedMemory::size - 1});
  text[std::max<std::int64_t>(size, 0)] = '\0';
  const char* line = std::strstr(text, label);
  if (line == nullptr) return {};
  return static_cast<int>(std::strtol(line + std::strlen(label), nullptr, 10));
}

// Before Linux 5.9 there is only the mode, which counts as one filter.
std::optional<int> filters_in_status(const char* path) {
  const std::optional<int> mode = number_in_status(path, "\nSeccomp:");
  return mode > 0 ? number_in_status(path, "\nSeccomp_filters:").value_or(1) : mode;
}

}  // namespace

int count_system_call_filters() { return filters_in_status(own_status).value_or(0); }

int count_parents_system_call_filters() {
  const int parent = number_in_status(own_status, "\nPPid:").value_or(0);
  const std::string status = "/proc/" + std::to_string(parent) + "/status";
  return filters_in_status(status.c_str()).value_or(count_system_call_filters());
}

void trust_system_call_filters(int count) { trusted_filters = count; }

bool is_sandboxed() {
  if (has_own_filter || trusted_filters == all_filters) return has_own_filter;
  const KeepErrno keep_errno;
  try {
    if (count_system_call_filters() > trusted_filters) has_own_filter = true;
  } catch (const std::bad_alloc&) {  // the last answer stands
  }
  return has_own_filter;
}

bool was_sandboxed() { return has_own_filter.load(std::memory_order_relaxed); }

}  // namespace clleak
