#include "tools/cli/report/regroup.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "tools/cli/report/wording.hpp"

namespace clleak {
namespace {

template <class Value>
void add_missing(std::vector<Value>& values, const std::vector<Value>& more) {
  for (const Value& value : more) {
    if (std::ranges::count(values, value) == 0) values.push_back(value);
  }
}

void add_up(Held& sum, const Held& more) {
  sum.count += more.count;
  sum.bytes += more.bytes;
}

// The words about rates and trends stay those of `sum`, which is the larger.
void absorb(Finding& sum, const Finding& other) {
  resize(sum, sum.count + other.count, sum.bytes + other.bytes);
  sum.severity = std::min(sum.severity, other.severity);
  for (const char* figure : {"references", "created", "calls", "abandoned", "queues", "commands",
                             "live", "enqueued", "waits", "flushes", "depth", "gates"}) {
    if (other.figures.contains(figure)) sum.figures[figure] += other.figures.at(figure);
  }
  std::erase_if(sum.details, [](const Detail& detail) {
    return detail.label == "count" || detail.label == "times";
  });
  add_missing(sum.calls, other.calls);
  add_missing(sum.kernels, other.kernels);
  add_missing(sum.names, other.names);
  add_missing(sum.processes, other.processes);
  std::ranges::sort(sum.processes);
  sum.related.insert(sum.related.end(), other.related.begin(), other.related.end());
  for (const Held& held : other.holds) {
    const auto known = std::ranges::find(sum.holds, held.object, &Held::object);
    known != sum.holds.end() ? add_up(*known, held) : sum.holds.push_back(held);
  }
  const auto alike = [](const HeldTree& one, const HeldTree& two) {
    return one.depth == two.depth && one.objects.object == two.objects.object;
  };
  if (std::ranges::equal(sum.holds_tree, other.holds_tree, alike)) {
    for (std::size_t i = 0; i < sum.holds_tree.size(); ++i)
      add_up(sum.holds_tree[i].objects, other.holds_tree[i].objects);
  } else {
    sum.holds_tree.insert(sum.holds_tree.end(), other.holds_tree.begin(), other.holds_tree.end());
  }
}

}  // namespace

std::string cause_key(const Finding& finding) {
  return site_key(finding.stack) + '\0' + finding.kind + '\0' + finding.object;
}

void tidy(Finding& finding, int num_callers) {
  std::vector<std::string> roles;
  std::map<std::pair<std::string, std::string>, std::size_t> places;
  std::vector<Related> related;
  for (Related& path : finding.related) {
    path.stack = shortened(path.stack, static_cast<std::size_t>(num_callers));
    add_missing(roles, {path.role});
    const auto [place, is_new] =
        places.try_emplace({path.role, path_key(path.stack)}, related.size());
    if (is_new) {
      related.push_back(std::move(path));
      continue;
    }
    Related& sum = related[place->second];
    sum.count += path.count;
    sum.bytes += path.bytes;
    add_missing(sum.kernels, path.kernels);
  }
  std::ranges::stable_sort(related, {}, [&](const Related& path) {
    return std::pair(std::ranges::find(roles, path.role), ~path.count);
  });
  // The site leads even if what came from there is spread over several paths.
  const auto first = std::ranges::find(related, site_key(finding.stack),
                                       [](const Related& path) { return site_key(path.stack); });
  if (first != related.end() && first->role == roles.front()) {
    std::rotate(related.begin(), first, std::next(first));
    finding.stack = related.front().stack;
  }
  finding.related = std::move(related);
}

void resize(Finding& finding, std::uint64_t count, std::uint64_t bytes) {
  const std::uint64_t old_count = std::exchange(finding.count, count);
  const std::uint64_t old_bytes = std::exchange(finding.bytes, bytes);
  std::string& summary = finding.summary;
  if (finding.kind == "leak") summary.resize(std::min(summary.find(", of "), summary.size()));
  const bool counts_commands =
      !finding.related.empty() && finding.related.front().role == "enqueued";
  for (const std::string_view noun : {std::string_view(finding.object), std::string_view("mapping"),
                                      std::string_view("time"), std::string_view("user event")}) {
    const std::string old_amount = amount(old_count, noun, old_bytes);
    const std::size_t place = counts_commands ? std::string::npos : summary.find(old_amount);
    if (place == std::string::npos) continue;
    summary.replace(place, old_amount.size(), amount(count, noun, bytes));
    return;
  }
  std::erase_if(finding.details, [](const Detail& detail) { return detail.label == "in all"; });
  finding.details.push_back(
      {"in all", (count != 0 ? amount(count, "command", bytes) : byte_size(bytes)) +
                     "; the rest describes the worst process"});
}

std::vector<Finding> joined(std::vector<Finding> findings, int num_callers) {
  std::ranges::stable_sort(findings, std::greater(), [](const Finding& finding) {
    return std::pair(finding.bytes, finding.count);
  });
  std::map<std::string, Finding> by_cause;
  for (Finding& finding : findings) {
    const std::string key = cause_key(finding);
    if (by_cause.contains(key)) {
      absorb(by_cause.at(key), finding);
    } else {
      by_cause.emplace(key, std::move(finding));
    }
  }
  findings.clear();
  for (auto& [key, finding] : by_cause)
    tidy(findings.emplace_back(std::move(finding)), num_callers);
  return findings;
}

}  // namespace clleak
