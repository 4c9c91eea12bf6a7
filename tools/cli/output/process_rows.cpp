#include "tools/cli/output/process_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

#include "common/ledger/failure_words.hpp"
#include "tools/cli/findings/phrases.hpp"
#include "tools/cli/output/holders.hpp"

namespace clleak {
namespace {

constexpr std::size_t room_for_command = 72;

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

class ProcessWriter : public RowBuilder {
 public:
  using RowBuilder::RowBuilder;

  std::vector<LabelledRow> rows_of(const Process& process, bool with_holders) {
    if (process.state) write_state(*process.state);
    if (process.heap) write_owners(*process.heap, process.ended == Ending::running);
    if (process.peak_bytes() != 0) write_peak(*process.peak, with_holders);
    return std::move(rows_);
  }

 private:
  // Without --verbose, only the largest lines get rows.
  void write_peak(const Peak& peak, bool with_holders) {
    const std::vector<Holder> holders = holders_by_line(peak.paths);
    const bool is_small = peak.bytes < 1U << 20U;
    const std::ptrdiff_t large = std::ranges::count_if(
        holders, [&](const Holder& holder) { return holder.objects.bytes >= peak.bytes / 10; });
    std::ptrdiff_t shown =
        with_holders ? std::clamp<std::ptrdiff_t>(large, 1, is_small ? 1 : 3) : 0;
    if (options_.verbose || holders.empty()) shown = std::ssize(holders);

    const std::string total = byte_size(peak.bytes);
    const bool has_held =
        adds_much(peak.bytes_with_held - std::min(peak.bytes_with_held, peak.bytes), peak.bytes);
    const bool has_own_row = shown != 1 || has_held;
    if (has_own_row) {
      add(Label::peak, total +
                           (has_held ? " (" + byte_size(peak.bytes_with_held) +
                                           " with released memory held by commands)"
                                     : "") +
                           (shown == 0 ? "" : ", of which"));
    }
    for (const Holder& holder : std::span(holders).first(static_cast<std::size_t>(shown))) {
      const bool needs_total = !has_own_row && byte_size(holder.objects.bytes) != total;
      add(Label::peak, (needs_total ? total + ", of which " : "") + describe(holder, *this));
      if (is_small && !options_.verbose) continue;
      for (const std::string& row : rows_beneath(holder, options_.verbose, *this))
        add(Label::peak, row);
    }
  }

  // The largest first.
  void write_owners(const HeapUse& heap, bool is_running) {
    const MemoryOwners& owners = is_running ? heap.last : heap.highest;
    std::array rows = owner_table;
    std::stable_sort(rows.begin(), rows.end() - 1, [&](const OwnerRow& one, const OwnerRow& other) {
      return owners.*one.bytes > owners.*other.bytes;
    });
    std::string text;
    for (const auto& [name, bytes] : rows) {
      if (owners.*bytes != 0)
        text += fmt::format("{} {} {}", text.empty() ? ":" : ",", name, byte_size(owners.*bytes));
    }
    add(Label::memory, (is_running ? "by owner" : "at its highest") + text);
    // Any program frees some memory as it ends.
    if (heap.last.unowned >= std::max(least_unowned_to_tell, heap.last.rest / 3)) {
      add(Label::memory,
          fmt::format("{} {} nobody's{}: {}", byte_size(heap.last.unowned),
                      is_running ? "is" : "was", is_running ? "" : " at the end", freed_but_kept));
    }
  }

  void write_changes(const std::vector<Gain>& changes) {
    constexpr std::size_t most = 20;
    const std::size_t shown = options_.verbose ? changes.size() : std::min(changes.size(), most);
    if (changes.empty()) add(Label::changed, "Nothing has changed since the earlier snapshot.");
    for (const Gain& gain : std::span(changes).first(shown)) {
      add(Label::changed, paint(describe(gain), strong) + " from " +
                              (gain.stack.empty() ? "other lines" : site(gain.stack)));
    }
    add_rest(Label::changed, changes.size() - shown, "line");
  }

  void write_state(const State& state) {
    const std::uint64_t proven = state.proven_depth;
    add(Label::work, commands_in_flight(state.depth, proven) +
                         (proven == 0 || proven >= state.depth
                              ? ""
                              : " (" + with_commas(proven) + " known to be unfinished)") +
                         (state.held_bytes == 0 ? ""
                                                : ", holding " + byte_size(state.held_bytes) +
                                                      " of released memory"));
    if (state.memory != 0) add(Label::memory, byte_size(state.memory) + " resident");
    if (!state.objects.empty())
      add(Label::memory, "alive now: " + paint(amounts_of(state.objects)));
    if (state.changes) return write_changes(*state.changes);
    for (const ObjectsFrom& from : state.sites)
      add(Label::memory, "  " + paint(amount_of(from.objects)) + " from " + site(from.stack));
  }
};

}  // namespace

std::string shown_command(const Process& process) {
  std::string text;
  for (const std::string& argument : process.command) {
    if (!text.empty() && text.size() + argument.size() > room_for_command) return text + " ...";
    const bool plain = !argument.empty() && argument.find_first_of(" \t\n") == std::string::npos;
    text += (text.empty() ? "" : " ") + (plain ? argument : "'" + argument + "'");
  }
  return text.empty() ? "a process" : text;
}

std::string distinct_name(const Report& report, const Process& process) {
  const std::vector<std::string>& own = process.command;
  std::string name = process.program();
  std::size_t alike = SIZE_MAX;  // words at the start of every such command
  for (const Process& other : report.processes) {
    if (own.empty() || other.command == own || other.program() != name) continue;
    alike =
        std::min<std::size_t>(alike, std::ranges::mismatch(own, other.command).in1 - own.begin());
  }
  if (alike == SIZE_MAX) return name;
  // Long commands often differ only near their ends. The word before may be the option's name.
  const std::size_t first = alike > 3 ? alike - 1 : 1;
  if (first > 1) name += " ...";
  for (const std::string& argument : std::span(own).subspan(first)) name += " " + argument;
  return name.size() > room_for_command ? name.substr(0, room_for_command) + " ..." : name;
}

std::vector<LabelledRow> rows_of_process(const Report& report, const Process& process,
                                         bool with_holders, const Options& options,
                                         const Painter& painter) {
  return ProcessWriter(report, options, painter).rows_of(process, with_holders);
}

}  // namespace clleak
