#include "tools/cli/findings/phrases.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/platform/signals.hpp"
#include "tools/cli/analysis/totals.hpp"
#include "tools/cli/symbols/function_names.hpp"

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

std::string one_handle_of(const Object& object) {
  if (object.known() && ledger::is_memory_object(*object.known())) return "a memory object";
  if (is_pointer(object)) return "a pointer";
  if (object == ObjectType::sub_device) return "a device";
  return (object == ObjectType::event ? "an " : "a ") + std::string(noun_for(object.name()));
}

ObjectWords functions_for(const Object& object) {
  return object.known() ? words_for(*object.known()) : ObjectWords{"", "retain", "release"};
}

std::string amount_of(const ObjectTotal& objects) {
  return amount(objects.count, objects.object.name(), objects.bytes);
}

std::string amount_of(const Finding& finding) {
  return amount_of(ObjectTotal{finding.object, finding.count, finding.bytes});
}

std::string amounts_of(const std::vector<ObjectTotal>& objects) {
  std::vector<std::string> amounts;
  amounts.reserve(objects.size());
  for (const ObjectTotal& total : objects) amounts.push_back(amount_of(total));
  return listed(amounts);
}

std::string address_of(const Frame& frame) {
  if (frame.is_java()) return "an unknown line";
  return frame.is_generated() ? fmt::format("{:#x} (generated code)", frame.offset)
                              : fmt::format("{}+{:#x}", frame.module, frame.offset);
}

std::string name_and_place(const Frame& frame) {
  return (frame.function.empty() ? "" : without_long_template_arguments(frame.function) + " at ") +
         (frame.file.empty() ? address_of(frame)
                             : fmt::format("{}:{}", last_part_of(frame.file), frame.line));
}

std::vector<Detail> details_of_bad_call(const Finding& finding) {
  std::vector<Detail> details;
  const std::uint64_t index = finding.figure(Figure::index);
  if (finding.route == Route::kernel_argument) {
    details.push_back({Label::call, fmt::format("the handle is argument {} of the kernel", index)});
  } else if (finding.route == Route::wait_list || finding.route == Route::list) {
    const char* list = finding.route == Route::list ? "list of handles" : "wait list";
    details.push_back({Label::call, fmt::format("the handle is entry {} of the {}", index, list)});
  }
  if (const std::uint64_t calls = finding.figure(Figure::calls); calls > finding.count)
    details.push_back({Label::call, "made " + counted(calls, "time") + " with such a handle"});
  if (!finding.with_role(Role::released_earlier).empty() && finding.kind != Kind::wrong_type) {
    details.push_back(
        {Label::caveat,
         "A stale handle to the earlier object at this address may have released this one."});
  }
  if (finding.has(Figure::address_reused))
    details.push_back({Label::fix, advice_for_reused_address});
  if (finding.has(Figure::blocked))
    details.push_back(
        {Label::effect, "The driver never saw the call, because --on-misuse kept it back."});
  return details;
}

std::vector<Detail> details_of_kernels(const Finding& finding) {
  // A path with one count for several kernels does not tell their shares.
  const auto is_shared = [](const Related& path) { return path.kernels.size() > 1; };
  const auto has_shared_path = [&](const Part& part) {
    return std::ranges::any_of(part.related, is_shared);
  };
  if (finding.kernels.size() < 2 || std::ranges::any_of(finding.parts, has_shared_path)) return {};
  std::map<std::string, std::uint64_t> counts = counts_by_kernel(finding.parts);
  std::vector<std::string> shares;
  shares.reserve(finding.kernels.size());
  for (const std::string& kernel : finding.kernels)
    shares.push_back(with_commas(counts[kernel]) + "x " + kernel);
  return {{Label::work, "by kernel: " + listed(shares)}};
}

void explain_unwaited_users(const Finding& finding, Explanation& words) {
  if (!finding.has(Figure::unwaited)) return;
  const std::string commands = commands_in_flight(finding.figure(Figure::unwaited), 0);
  if (!finding.has(Figure::pooled)) {
    words.details.push_back({Label::caveat, "The program also had " + commands +
                                                ", and a pool may keep memory until those end."});
    return;
  }
  words.details.insert(
      words.details.begin(),
      {Label::cause, "A pool seems to keep this memory until its commands end, and there were " +
                         commands + "."});
  words.advice =
      "Wait for those commands every few passes, say with clFinish, and before the program ends. "
      "If the memory is not given back then, its release is missing too.";
}

std::string memory_for_each_of(const Finding& finding) {
  return "about " + byte_size(finding.figure(Figure::memory_each)) + " for each";
}

std::string rate_per_command(std::uint64_t count, std::uint64_t commands) {
  if (count == 0 || commands <= count / 100) return {};
  const double rate = static_cast<double>(count) / static_cast<double>(commands);
  return rate >= 0.95 ? rounded(rate) + " per command"
                      : "one per " + rounded(1 / rate) + " commands";
}

std::string rate_of_memory(std::uint64_t bytes, std::uint64_t calls, std::uint64_t nanoseconds) {
  return fmt::format(
      "about {} for each create or enqueue, and {} per second",
      byte_size(ledger::Amount{calls, bytes}.bytes_each()),
      byte_size(static_cast<std::uint64_t>(std::min(per_second(bytes, nanoseconds), 0x1p63))));
}

std::string commands_in_flight(std::uint64_t count, std::uint64_t proven) {
  return proven >= count ? counted(count, "unfinished command")
                         : counted(count, "command") + " not waited for";
}

std::string how_it_ended(const Process& process) {
  if (process.ended == Ending::running) return "is still running";
  // Windows writes its own codes in hexadecimal.
  const std::string status =
      !process.status ? ""
      : *process.status < 0
          ? fmt::format(" with status 0x{:X}", static_cast<unsigned>(*process.status))
          : fmt::format(" with status {}", *process.status);
  if (process.ended_by == ended_by::exit_process)
    return "ended" + status + " but ran no exit handlers (ExitProcess or _exit)";
  if (!process.ended_by.empty()) return "was ended by " + process.ended_by;
  if (process.ended == Ending::signal && process.signal && process.status)
    return "was stopped by " + signal_name(*process.signal) + ", which the JVM turned into exit()";
  if (process.signal) return "was killed by " + signal_name(*process.signal);
  if (process.ended == Ending::exit) return "exited" + status;
  if (process.ended == Ending::driver_exit)
    return "was ended" + status + " by a driver that called exit()";
  return process.status ? "ended" + status + " but ran no exit handlers (_exit)"
                        : "ended without running exit handlers (a signal, _exit or exec)";
}

}  // namespace clleak
