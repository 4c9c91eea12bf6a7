#include "tools/cli/report/wording.hpp"

#include <fmt/core.h>

#include <array>
#include <cstring>

namespace clleak {

std::string with_commas(std::uint64_t number) {
  std::string digits = std::to_string(number);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

std::string byte_size(std::uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  constexpr std::array units = {"KiB", "MiB", "GiB", "TiB"};
  double size = static_cast<double>(bytes) / 1024;
  std::size_t unit = 0;
  for (; size >= 1023.95 && unit + 1 < units.size(); ++unit) size /= 1024;
  return fmt::format("{:.1f} {}", size, units[unit]);
}

std::string counted(std::uint64_t count, std::string_view noun) {
  const char* plural = noun.ends_with('s') ? "es" : "s";
  return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : plural);
}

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

std::string amount(std::uint64_t count, std::string_view object, std::uint64_t bytes) {
  const std::string objects = counted(count, object == "svm" ? "SVM allocation" : object);
  return bytes == 0 ? objects : fmt::format("{} ({})", objects, byte_size(bytes));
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

ObjectWords words_for(ledger::ObjectType type) {
  using enum ledger::ObjectType;
  const auto memory = [](std::string_view name) {
    return ObjectWords{name, "clRetainMemObject", "clReleaseMemObject"};
  };
  switch (type) {
    case context: return {"context", "clRetainContext", "clReleaseContext"};
    case queue: return {"queue", "clRetainCommandQueue", "clReleaseCommandQueue"};
    case buffer: return memory("buffer");
    case sub_buffer: return memory("sub-buffer");
    case image: return memory("image");
    case pipe: return memory("pipe");
    case sampler: return {"sampler", "clRetainSampler", "clReleaseSampler"};
    case program: return {"program", "clRetainProgram", "clReleaseProgram"};
    case kernel: return {"kernel", "clRetainKernel", "clReleaseKernel"};
    case event: return {"event", "clRetainEvent", "clReleaseEvent"};
    case sub_device: return {"sub-device", "clRetainDevice", "clReleaseDevice"};
    case svm: return {"svm", "", "clSVMFree"};
    case link: break;
  }
  return {};
}

}  // namespace clleak
