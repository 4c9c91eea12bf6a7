#include "tools/cli/analysis/totals.hpp"

#include <algorithm>
#include <functional>
#include <iterator>
#include <tuple>
#include <utility>

#include "common/text/strings.hpp"
#include "tools/cli/analysis/trend.hpp"

namespace clleak {
namespace {

template <class Value>
void append(std::vector<Value>& values, const std::vector<Value>& more) {
  values.insert(values.end(), more.begin(), more.end());
}

template <class Value>
void add_missing(std::vector<Value>& values, const std::vector<Value>& more) {
  for (const Value& value : more) {
    if (std::find(values.begin(), values.end(), value) == values.end()) values.push_back(value);
  }
}

template <class Value>
void sort_unique(std::vector<Value>& values, std::size_t most = SIZE_MAX) {
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
  values.resize(std::min(values.size(), most));
}

// Ties are settled by content, so that the order of a merge cannot show.
bool leads(const Part& one, const Part& other) {
  if (one.severity != other.severity) return one.severity < other.severity;
  const auto size = [](const Part& part) {
    // Bad calls go by how often they were made.
    return std::tuple(part.has(Figure::leads), part.route ? part.figure(Figure::calls) : 0,
                      part.bytes, part.count);
  };
  return size(one) != size(other) ? size(one) > size(other) : one < other;
}

// What was live at two failures of one process is mostly the same objects, so only one may count.
Evidence without_live_objects(Evidence failure) {
  std::erase_if(failure.related, [](const Related& path) { return path.role == Role::live; });
  failure.figures.erase(Figure::contexts);
  failure.figures.erase(Figure::queues);
  return failure;
}

// One line may fail to build several sources. An empty line parts their logs.
void add_log(std::string& logs, const std::string& more) {
  constexpr std::ptrdiff_t most_lines = 24;
  if (std::ranges::count(logs, '\n') < most_lines && !contains(logs, more))
    logs += (logs.empty() ? "" : "\n\n") + more;
}

// `sum` began as the leading part. What cannot be added stays that part's.
void add_all_evidence(Evidence& sum, const Evidence& more) {
  sum.count = combined(row_of(sum.kind).totals, sum.count, more.count);
  sum.bytes = combined(row_of(sum.kind).totals, sum.bytes, more.bytes);
  for (const auto& [figure, value] : more.figures) {
    if (const Combine rule = how_to_combine(figure); rule != Combine::of_largest_part)
      sum.figures[figure] = combined(rule, sum.figures[figure], value);
  }
  sum.trend = std::max(sum.trend, more.trend);
  sum.change = std::max(sum.change, more.change);
  sum.count_in_baseline += more.count_in_baseline;
  add_missing(sum.kernels, more.kernels);
  append(sum.calls, more.calls);
  append(sum.names, more.names);
  append(sum.tests, more.tests);
  // Each process counts its own.
  if (!more.processes.empty() && !sum.processes.empty() &&
      more.processes.front() == sum.processes.front()) {
    append(sum.serials, more.serials);
    add_log(sum.log, more.log);
  }
  append(sum.processes, more.processes);
  append(sum.related, more.related);
}

void add_evidence(Evidence& sum, const Evidence& more) {
  const bool is_another_moment = more.kind == Kind::out_of_memory && !more.processes.empty() &&
                                 std::ranges::count(sum.processes, more.processes.front()) > 0;
  if (is_another_moment) return add_all_evidence(sum, without_live_objects(more));
  add_all_evidence(sum, more);
}

void drop_repeats(Evidence& sum) {
  constexpr std::size_t most_names = 100;
  sort_unique(sum.calls);
  sort_unique(sum.names, most_names);
  sort_unique(sum.tests, Evidence::most_tests);
  sort_unique(sum.serials, Evidence::most_serials);
  sort_unique(sum.processes);
}

std::string key_with_kernels(const Related& path) {
  std::string key = path_key(path.stack);
  for (const std::string& kernel : path.kernels) key += '\n' + kernel;
  return key;
}

void add_path(Related& sum, const Related& more) {
  sum.count += more.count;
  sum.bytes += more.bytes;
  add_missing(sum.kernels, more.kernels);
  add_last_uses(sum.last_uses, more.last_uses);
  // The two have the same frames outside the bindings. A function is recursive if it is in either.
  const std::size_t frames = std::min(sum.stack.size() - path_start(sum.stack),
                                      more.stack.size() - path_start(more.stack));
  for (std::size_t i = 1; i <= frames; ++i)
    sum.stack[sum.stack.size() - i].recursive |= more.stack[more.stack.size() - i].recursive;
}

std::vector<Related> summed_by(std::vector<Related> related, const std::string& site,
                               std::string (*key_of)(const Related&)) {
  using Key =
      std::tuple<OpenEnum<Role>, std::uint32_t, std::optional<std::uint32_t>, std::string,
                 std::optional<Object>, std::string, std::uint32_t, std::vector<std::uint64_t>>;
  std::map<Key, Related> sums;
  for (Related& path : related) {
    const auto [sum, is_new] =
        sums.try_emplace({path.role, path.launch, path.argument, key_of(path), path.object,
                          path.error, path.step, path.work_size});
    is_new ? void(sum->second = std::move(path)) : add_path(sum->second, path);
  }
  related.clear();
  for (auto& [key, sum] : sums) related.push_back(std::move(sum));
  // A finding about queues has no paths, and its enqueues come first instead.
  const Role main_role =
      !related.empty() && related.front().role == Role::path ? Role::path : Role::enqueued;
  std::stable_sort(related.begin(), related.end(), [&](const Related& one, const Related& other) {
    const bool by_bytes = one.role == Role::live;
    const auto place = [&](const Related& path) {
      return std::tuple(path.role != main_role, path.role, path.step, path.launch, path.argument);
    };
    return std::tuple(place(one), by_bytes ? other.bytes : 0, other.count) <
           std::tuple(place(other), by_bytes ? one.bytes : 0, one.count);
  });
  // The busiest site comes first even if its commands are spread over several paths.
  const auto first = std::find_if(related.begin(), related.end(), [&](const Related& path) {
    return path.role == related.front().role && site_key(path.stack) == site;
  });
  if (first != related.end()) std::rotate(related.begin(), first, std::next(first));
  return related;
}

// The parts for two kernels may come from the same stack, whose creations must count once.
std::uint64_t count_created_twice(std::span<const Part> parts) {
  std::map<std::pair<std::size_t, std::uint64_t>, bool> seen;
  std::uint64_t twice = 0;
  for (const Part& part : parts) {
    for (const Creations& creations : part.creations) {
      if (std::exchange(seen[{creations.process, creations.stack}], true))
        twice += creations.created;
    }
  }
  return twice;
}

void add_up_kept_alive(Finding& finding) {
  // Each group is shown under the longest chain that leads to it.
  std::map<std::pair<std::size_t, std::uint64_t>, const KeptAlive*> groups;
  for (const Part& part : finding.parts) {
    for (const KeptAlive& kept : part.kept_alive) {
      const KeptAlive*& longest = groups[{kept.process, kept.group}];
      if (longest == nullptr || longest->through.size() < kept.through.size()) longest = &kept;
    }
  }
  std::map<std::vector<Object>, ObjectTotal> by_chain;
  std::map<Object, ObjectTotal, std::greater<>> by_type;  // so that the context comes last
  for (const auto& [group, kept] : groups) {
    std::vector<Object> chain = kept->through;
    chain.push_back(kept->objects.object);
    by_chain[chain].add(kept->objects);
    by_type[chain.back()].add(kept->objects);
  }

  for (const auto& [type, objects] : by_type) finding.kept_alive.push_back(objects);
  for (const auto& [chain, objects] : by_chain)
    finding.kept_alive_tree.push_back({objects, chain.size() - 1});
}

}  // namespace

std::vector<Related> summed_by_path(std::vector<Related> related, const std::string& site) {
  return summed_by(std::move(related), site, key_with_kernels);
}

std::map<std::string, std::uint64_t> counts_by_kernel(std::span<const Part> parts) {
  std::map<std::string, std::uint64_t> counts;
  for (const Part& part : parts) {
    for (const Related& path : part.related) {
      for (const std::string& kernel : path.kernels) counts[kernel] += path.count;
    }
  }
  return counts;
}

std::vector<Part> one_for_each_path(std::vector<Part> parts) {
  std::sort(parts.begin(), parts.end(), leads);
  std::vector<Part> sums;
  using Key = std::tuple<std::string, Severity, std::vector<std::size_t>>;
  std::map<Key, std::size_t> index_of_path;
  for (Part& part : parts) {
    const std::vector<const Related*> paths = part.with_role(Role::path);
    // Each function in which a driver grows has its own rate, even if one line calls several.
    const std::string function =
        part.has(Figure::function_calls) && !part.has(Figure::own_thread) && !paths.empty()
            ? paths[0]->call
            : "";
    const std::size_t index =
        paths.size() == 1
            ? index_of_path
                  .try_emplace({part.cause_key() + key_with_kernels(*paths[0]) + function,
                                part.severity, part.processes},
                               sums.size())
                  .first->second
            : sums.size();
    if (index == sums.size()) {
      sums.push_back(std::move(part));
      continue;
    }
    add_evidence(sums[index], part);
    append(sums[index].creations, part.creations);
    append(sums[index].kept_alive, part.kept_alive);
  }
  for (Part& part : sums) {
    drop_repeats(part);
    const std::string site = site_key(part.stack());
    part.related = summed_by_path(std::move(part.related), site);
  }
  std::sort(sums.begin(), sums.end(), leads);
  return sums;
}

Finding sum_of(std::vector<Part> all, int num_callers) {
  Finding finding;
  const std::string site = site_key(all.front().stack());
  const std::vector<Part>& parts = finding.parts = one_for_each_path(std::move(all));
  Evidence& sum = finding;
  sum = static_cast<const Evidence&>(parts.front());
  for (const Part& part : std::span(parts).subspan(1)) add_evidence(sum, part);
  drop_repeats(sum);
  if (sum.has(Figure::created)) sum.figures[Figure::created] -= count_created_twice(parts);
  if (const auto joint = sum.trend ? trend_of(parts) : std::nullopt)
    sum.trend = std::max<OpenEnum<Trend>>(*sum.trend, joint->trend);
  // The sums that came with stored words are for all the paths that those words were written for.
  if (sum.stored_words && sum.count < sum.stored_words->count) {
    std::erase_if(sum.figures,
                  [](const auto& figure) { return how_to_combine(figure.first) == Combine::sum; });
  }
  std::map<std::string, std::uint64_t> by_kernel = counts_by_kernel(parts);
  std::ranges::stable_sort(sum.kernels, std::greater(),
                           [&](const auto& name) { return by_kernel[name]; });

  for (Related& path : sum.related)
    path.stack = shortened(path.stack, static_cast<std::size_t>(num_callers));
  sum.related = summed_by(std::move(sum.related), site,
                          [](const Related& path) { return path_key(path.stack); });
  if (!sum.related.empty()) finding.stack = sum.related.front().stack;
  add_up_kept_alive(finding);
  return finding;
}

}  // namespace clleak
