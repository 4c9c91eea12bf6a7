#include "tools/cli/top/page.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <type_traits>

#include "common/platform/files.hpp"
#include "common/text/printable.hpp"
#include "common/text/strings.hpp"
#include "tools/cli/findings/explanation.hpp"
#include "tools/cli/findings/phrases.hpp"
#include "tools/cli/output/entries.hpp"
#include "tools/cli/output/holders.hpp"
#include "tools/cli/output/painter.hpp"

namespace clleak {
namespace {

using Style = Line::Style;

constexpr std::size_t sparkline_width = 16;

std::string sparkline(const LiveQueue& queue, bool unicode) {
  constexpr std::array blocks = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  constexpr std::string_view letters = "_.:-=+*#";
  std::array<std::uint64_t, sparkline_width> peaks{};
  std::size_t filled = 0;
  for (const auto& [share, depth] : queue.depths) {
    const auto cell =
        static_cast<std::size_t>(std::clamp(share * sparkline_width, 0.0, sparkline_width - 1.0));
    // A sample is the peak since the one before it.
    for (std::size_t i = std::min(filled, cell); i <= cell; ++i)
      peaks.at(i) = std::max(peaks.at(i), filled == 0 && i < cell ? 0 : depth);
    filled = std::max(filled, cell + 1);
  }
  std::fill(peaks.begin() + static_cast<std::ptrdiff_t>(filled), peaks.end(), queue.depth);
  const auto top = static_cast<double>(std::max<std::uint64_t>(std::ranges::max(peaks), 1));
  std::string text;
  for (const std::uint64_t peak : peaks) {
    const auto level =
        static_cast<std::size_t>(std::ceil(static_cast<double>(peak) / top * (blocks.size() - 1)));
    text += unicode ? std::string(blocks.at(level)) : std::string(1, letters.at(level));
  }
  return text;
}

std::string rate(double per_second) {
  return std::abs(per_second) < 0.01 ? "0" : rounded(std::abs(per_second));
}

std::string change(double per_second) {
  const std::string size = rate(per_second);
  return size == "0" ? size : (per_second > 0 ? "+" : "-") + size;
}

std::string size_or_nothing(std::uint64_t bytes) { return bytes == 0 ? "-" : byte_size(bytes); }

std::array<double, 3> rank(SortBy sort_by, double growth, std::uint64_t count,
                           std::uint64_t bytes) {
  std::array figures = {growth, static_cast<double>(count), static_cast<double>(bytes)};
  std::rotate(figures.begin(), figures.begin() + static_cast<int>(sort_by), figures.end());
  return figures;
}

class PageWriter {
 public:
  explicit PageWriter(const PageOptions& options) : options_(options) {}

  void add(LiveProcess& live) {
    if (!lines.empty()) lines.emplace_back();
    if (!live.problem.empty())
      return lines.push_back(
          {printable(fmt::format("pid {}: {}", live.process.pid, live.problem)), Style::warning});
    const std::string state = live.process.ended == Ending::running ? "up " + duration(live.age)
                                                                    : how_it_ended(live.process);
    lines.push_back(
        {printable(fmt::format("pid {}  {}  {} resident  peak {}  {}", live.process.pid, state,
                               byte_size(live.memory), byte_size(live.process.peak->bytes),
                               fmt::join(live.process.command, " "))),
         Style::process});
    add_findings(live);
    add_owners(live.owners);
    add_objects("LIVE OBJECTS", "", live.types, live.types.size());
    add_queues(live.queues);
    add_peak(live.process);
    add_objects("SITES", "CREATED AT", live.sites, options_.most_rows);
  }

  std::vector<Line> lines;

 private:
  // Adds a heading, and a line for each of the first few.
  template <class Row, class Write>
  void add_table(const std::string& heading, const std::vector<Row>& rows, std::size_t most,
                 Write write) {
    if (rows.empty()) return;
    lines.push_back({heading, Style::heading});
    for (const Row& row : std::span(rows).first(std::min(rows.size(), most))) {
      lines.push_back(write(row));
      if constexpr (std::is_same_v<Row, Finding>) add_chain(row, std::string(lines.back().key));
    }
    if (rows.size() > most)
      lines.push_back({fmt::format("  and {} more", with_commas(rows.size() - most))});
  }

  // The file's name alone, to leave room on the line.
  [[nodiscard]] std::string site(const Stack& stack) const {
    if (stack.empty()) return "";
    Frame frame = stack[site_index(stack)];
    frame.file = last_part_of(frame.file);
    return painter_.frame(frame);
  }

  // Each step of what a blocked thread waits for gets a line under its finding.
  void add_chain(const Finding& finding, const std::string& key) {
    for (const auto& paths : finding.chain()) {
      const Related* path = paths.front();
      lines.push_back({"    waits for " + printable(path->call) + " in " + site(path->stack),
                       Style::plain, key + std::to_string(path->step), &path->stack});
    }
  }

  void add_findings(LiveProcess& live) {
    std::ranges::stable_sort(live.findings, {}, lead_rank);
    if (live.findings.empty()) lines.push_back({"FINDINGS  none so far", Style::heading});
    add_table("FINDINGS", live.findings, options_.most_rows, [&](const Finding& finding) {
      constexpr std::array styles = {Style::error, Style::warning, Style::note};
      const Explanation words = explain(finding);
      return Line{printable(fmt::format("  {}: {}: {}", name_of(finding.severity),
                                        finding.kind.name(), words.summary)) +
                      (finding.stack.empty() ? "" : "; see " + site(finding.stack)),
                  styles.at(static_cast<std::size_t>(finding.severity)),
                  std::to_string(live.process.pid) + finding.cause_key(), &finding.stack,
                  printable(words.advice)};
    });
  }

  void add_objects(const char* title, const char* last_column, std::vector<LiveObjects>& rows,
                   std::size_t most) {
    std::ranges::stable_sort(rows, std::greater(), [&](const LiveObjects& row) {
      return rank(options_.sort_by, row.per_second, row.objects.count, row.objects.bytes);
    });
    add_table(fmt::format("{:<16} {:>10} {:>10} {:>9}  {}", title, "COUNT", "BYTES", "PER SEC",
                          last_column),
              rows, most, [&](const LiveObjects& row) {
                return Line{
                    fmt::format("  {:<14} {:>10} {:>10} {:>9}  {}", row.objects.object.name(),
                                with_commas(row.objects.count), size_or_nothing(row.objects.bytes),
                                change(row.per_second), site(row.stack)),
                    Style::plain, row.stack.empty() ? "" : row.key, &row.stack};
              });
  }

  void add_owners(const std::vector<LiveOwner>& owners) {
    add_table(fmt::format("{:<27} {:>10} {:>11}", "MEMORY BY OWNER", "BYTES", "PER SEC"), owners,
              owners.size(), [](const LiveOwner& owner) {
                const auto change = static_cast<std::uint64_t>(std::abs(owner.per_second));
                return Line{fmt::format(
                    "  {:<25} {:>10} {:>11}", owner.name, size_or_nothing(owner.bytes),
                    change == 0 ? "0" : (owner.per_second > 0 ? "+" : "-") + byte_size(change))};
              });
  }

  void add_peak(const Process& process) {
    add_table(fmt::format("{:<16} {:>10} {:>10} {:>9}  CREATED AT", "AT THE PEAK", "COUNT", "BYTES",
                          "SHARE"),
              holders_by_line(process.peak->paths), options_.most_rows, [&](const Holder& holder) {
                const auto& [object, count, bytes] = holder.objects;
                return Line{fmt::format("  {:<14} {:>10} {:>10} {:>8.0f}%  {}", object.name(),
                                        with_commas(count), byte_size(bytes),
                                        100 * static_cast<double>(bytes) /
                                            static_cast<double>(process.peak->bytes),
                                        site(*holder.stack)),
                            Style::plain,
                            holder.stack->empty()
                                ? ""
                                : fmt::format("{} peak {}", process.pid, path_key(*holder.stack)),
                            holder.stack};
              });
  }

  void add_queues(std::vector<LiveQueue>& queues) {
    std::ranges::stable_sort(queues, std::greater(), [&](const LiveQueue& queue) {
      return rank(options_.sort_by, queue.enqueued_per_second - queue.finished_per_second,
                  queue.depth, queue.held_bytes);
    });
    add_table(
        fmt::format("{:<18} {:>8} {:>10} {:>9} {:>9}  BUSIEST ENQUEUE", "QUEUES", "DEPTH", "HELD",
                    "IN/SEC", "DONE/SEC"),
        queues, options_.most_rows, [&](const LiveQueue& queue) {
          return Line{
              fmt::format("  {} {:>8} {:>10} {:>9} {:>9}  {}{}", sparkline(queue, options_.unicode),
                          with_commas(queue.depth), size_or_nothing(queue.held_bytes),
                          rate(queue.enqueued_per_second), rate(queue.finished_per_second),
                          queue.is_proven ? "" : "(not waited for) ", site(queue.stack)),
              Style::plain, queue.key, &queue.stack};
        });
  }

  const PageOptions& options_;
  Painter painter_;
};

}  // namespace

const char* name_of(SortBy sort_by) {
  return std::array{"growth", "count", "bytes"}.at(static_cast<std::size_t>(sort_by));
}

std::vector<Line> lay_out(std::vector<LiveProcess>& processes, const PageOptions& options) {
  PageWriter writer(options);
  for (LiveProcess& live : processes) writer.add(live);
  return std::move(writer.lines);
}

std::vector<std::string> details_of(const Line& line) {
  const Painter painter{false, working_folder()};
  std::vector<std::string> details;
  if (!line.advice.empty()) details.push_back("fix: " + line.advice);
  const auto frames = std::span(*line.stack).subspan(site_index(*line.stack));
  for (const Frame& frame : frames) {
    details.push_back(painter.frame(frame));
    if (&frame == frames.data() && !frame.source.empty())
      details.push_back("  | " + printable(frame.source));
  }
  return details;
}

}  // namespace clleak
