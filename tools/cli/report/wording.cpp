#include "tools/cli/report/wording.hpp"

#include <fmt/core.h>

#include <cstring>

namespace clleak {

std::string listed(const std::vector<std::string>& items) {
  constexpr std::size_t most = 8;
  std::string text;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (i == most) return fmt::format("{} and {} more", text, with_commas(items.size() - most));
    if (i > 0) text += i + 1 == items.size() ? " and " : ", ";
    text += items[i];
  }
  return text;
}

std::string duration(std::uint64_t nanoseconds) {
  const double seconds = static_cast<double>(nanoseconds) / 1e9;
  if (seconds < 0.995) return rounded(seconds * 1000) + " ms";
  if (seconds < 120) return rounded(seconds) + " s";
  return seconds < 7200 ? rounded(seconds / 60) + " min" : rounded(seconds / 3600) + " h";
}

std::string one_handle_of(ledger::ObjectType type) {
  if (ledger::is_memory_object(type)) return "a memory object";
  if (ledger::is_allocation(type)) return "a pointer";
  if (type == ledger::ObjectType::sub_device) return "a device";
  return (type == ledger::ObjectType::event ? "an " : "a ") +
         std::string(noun_for(words_for(type).name));
}

std::string rate_per_command(std::uint64_t count, std::uint64_t commands) {
  if (count == 0 || commands <= count / 100) return {};
  const double rate = static_cast<double>(count) / static_cast<double>(commands);
  return rate >= 0.95 ? rounded(rate) + " per command"
                      : "one per " + rounded(1 / rate) + " commands";
}

std::string how_it_ended(const Process& process) {
  if (process.ended == Ending::running) return "is still running";
  if (process.signal) {
    const char* name = ::sigabbrev_np(*process.signal);
    return name != nullptr ? fmt::format("was killed by SIG{}", name)
                           : fmt::format("was killed by signal {}", *process.signal);
  }
  const std::string status = process.status ? fmt::format(" with status {}", *process.status) : "";
  if (process.ended == Ending::exit) return "exited" + status;
  return process.status ? "ended" + status + " but ran no exit handlers (_exit)"
                        : "ended without running exit handlers (a signal, _exit or exec)";
}

}  // namespace clleak
