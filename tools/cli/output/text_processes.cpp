#include "tools/cli/output/text_processes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

#include "tools/cli/findings/phrases.hpp"
#include "tools/cli/output/holders.hpp"

namespace clleak {
namespace {

constexpr std::size_t most_processes = 10;

std::string shown_command(const Process& process) {
  constexpr std::size_t room = 72;
  std::string text;
  for (const std::string& argument : process.command) {
    if (!text.empty() && text.size() + argument.size() > room) return text + " ...";
    const bool plain = !argument.empty() && argument.find_first_of(" \t\n") == std::string::npos;
    text += (text.empty() ? "" : " ") + (plain ? argument : "'" + argument + "'");
  }
  return text.empty() ? "a process" : text;
}

// "+5 buffers (5.0 MiB)". The bytes have a sign only if that is not the count's.
std::string describe(const Gain& gain) {
  const auto size = [](std::int64_t figure) {
    return figure < 0 ? -static_cast<std::uint64_t>(figure) : static_cast<std::uint64_t>(figure);
  };
  const char* sign = gain.count < 0 ? "-" : "+";
  if (gain.bytes == 0 || (gain.count != 0 && (gain.count < 0) == (gain.bytes < 0)))
    return sign + amount_of({gain.object, size(gain.count), size(gain.bytes)});
  return fmt::format("{}{} ({}{})", sign, amount_of({gain.object, size(gain.count), 0}),
                     gain.bytes < 0 ? "-" : "+", byte_size(size(gain.bytes)));
}

class ProcessWriter : public TextBuilder {
 public:
  using TextBuilder::TextBuilder;

  std::string write() {
    std::size_t shown = 0;
    const auto largest = std::ranges::max_element(report_.processes, {}, &Process::peak_bytes);
    for (const Process& process : report_.processes) {
      if (shown++ == most_processes && !options_.verbose) {
        text_ += fmt::format("clleak: and {} more\n",
                             with_commas(report_.processes.size() - most_processes));
        break;
      }
      const bool running = process.ended == Ending::running;
      text_ +=
          fmt::format("clleak: {} (pid {}) {}{}\n", paint(shown_command(process)), process.pid,
                      how_it_ended(process),
                      running ? " and references " + counted(process.live_objects, "object") : "");
      if (process.state) write_state(*process.state);
      if (process.peak_bytes() != 0) write_peak(*process.peak, &process == &*largest);
    }
    return std::move(text_);
  }

 private:
  // Without --verbose, only the process with the highest peak gets lines, and only its largest.
  void write_peak(const Peak& peak, bool is_highest) {
    const std::vector<Holder> holders = holders_by_line(peak.paths);
    const std::ptrdiff_t most = peak.bytes < 1U << 20U ? 1 : 3;
    const std::ptrdiff_t large = std::ranges::count_if(
        holders, [&](const Holder& holder) { return holder.objects.bytes >= peak.bytes / 10; });
    std::ptrdiff_t shown = is_highest ? std::clamp<std::ptrdiff_t>(large, 1, most) : 0;
    if (options_.verbose || holders.empty()) shown = std::ssize(holders);
    const std::string total = byte_size(peak.bytes);
    if (shown == 1) {
      const bool is_nearly_all = byte_size(holders.front().objects.bytes) == total;
      return add("peak",
                 (is_nearly_all ? "" : total + ", of which ") + describe(holders.front(), *this));
    }
    add("peak", total + (shown == 0 ? "" : ", of which"));
    for (const Holder& holder : std::span(holders).first(static_cast<std::size_t>(shown)))
      add("", describe(holder, *this));
  }

  void write_changes(const std::vector<Gain>& changes) {
    constexpr std::size_t most = 20;
    const std::size_t shown = options_.verbose ? changes.size() : std::min(changes.size(), most);
    if (changes.empty()) add("changed", "no line has more or less than in the earlier snapshot");
    for (const Gain& gain : std::span(changes).first(shown)) {
      add(&gain == changes.data() ? "changed" : "",
          paint(describe(gain), strong) + " from " +
              (gain.stack.empty() ? "other lines" : site(gain.stack)));
    }
    add_rest(changes.size() - shown, "line");
  }

  void write_state(const State& state) {
    if (state.memory != 0) add("memory", byte_size(state.memory) + " resident");
    const std::uint64_t proven = state.proven_depth;
    add("work", commands_in_flight(state.depth, proven) +
                    (proven == 0 || proven >= state.depth
                         ? ""
                         : " (" + with_commas(proven) + " known to be unfinished)") +
                    (state.held_bytes == 0
                         ? ""
                         : ", holding " + byte_size(state.held_bytes) + " of released memory"));
    if (!state.objects.empty()) add("objects", paint(amounts_of(state.objects)));
    if (state.changes) return write_changes(*state.changes);
    for (const ObjectsFrom& from : state.sites) {
      add(&from == state.sites.data() ? "most" : "",
          paint(amount_of(from.objects)) + " from " + site(from.stack));
    }
  }
};

}  // namespace

std::string describe_processes(const Report& report, const Options& options,
                               const Painter& painter) {
  return ProcessWriter(report, options, painter).write();
}

}  // namespace clleak
