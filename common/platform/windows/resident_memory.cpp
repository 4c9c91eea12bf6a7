#include "common/platform/resident_memory.hpp"

#include <algorithm>

#include "common/platform/processes.hpp"
#include "common/platform/windows/starting.hpp"

// It must follow windows.h.
#include <psapi.h>

namespace clleak {

// The private memory counts what has been committed and never touched, and so may be the larger.
ResidentMemory resident_memory(const std::string& process) {
  const UniqueFd other = process == "self" ? UniqueFd() : open_to_ask(as_pid(process).value_or(0));
  PROCESS_MEMORY_COUNTERS counters{};
  ::K32GetProcessMemoryInfo(process == "self" ? ::GetCurrentProcess() : handle_of(other), &counters,
                            sizeof counters);
  return {counters.WorkingSetSize, std::min(counters.WorkingSetSize, counters.PagefileUsage)};
}

std::uint64_t resident_bytes(AddressRange range) {
  constexpr std::uint64_t page = 4096;
  constexpr std::uint64_t most_pages = 1 << 20;
  const std::uint64_t stride = (range.bytes() / page / most_pages + 1) * page;
  std::uint64_t bytes = 0;
  for (std::uintptr_t address = range.start; address < range.end; address += stride) {
    PSAPI_WORKING_SET_EX_INFORMATION state{std::bit_cast<void*>(address), {}};
    ::K32QueryWorkingSetEx(::GetCurrentProcess(), &state, sizeof state);
    bytes += (state.VirtualAttributes.Flags & 1U) * stride;
  }
  return std::min(bytes, range.bytes());
}

}  // namespace clleak
