// Migrates reports that were saved before findings had parts. Those have a few facts only in their
// words. This is the one place that reads words, and the phrases here must never change.
#include <algorithm>
#include <charconv>
#include <map>
#include <string_view>

#include "tools/cli/read/older_reports.hpp"

namespace clleak {
namespace {

std::string stored_text(const Finding& finding, std::string_view label) {
  const std::vector<Detail>& details = finding.stored_words->details;
  const auto found = std::ranges::find(details, label, &Detail::stored_label);
  return found != details.end() ? found->text : "";
}

Route route_from(std::string_view detail) {
  if (detail.empty()) return Route::parameter;
  if (detail.ends_with("of the kernel")) return Route::kernel_argument;
  return detail.ends_with("of the wait list") ? Route::wait_list : Route::list;
}

// From "... passed where the call takes a queue".
std::optional<Object> expected_from(const std::string& summary) {
  const std::size_t phrase = summary.find(" the call takes a");
  if (phrase == std::string::npos) return {};
  const std::string noun = summary.substr(summary.find(' ', phrase + 16) + 1);
  const std::map<std::string, ObjectType> other_nouns = {
      {"memory object", ObjectType::buffer},
      {"pointer", ObjectType::svm},
      {"device", ObjectType::sub_device},
      {"command buffer", ObjectType::command_buffer}};
  return other_nouns.contains(noun) ? other_nouns.at(noun) : Object::named(noun);
}

void recover_facts(Finding& finding) {
  const StoredWords& words = *finding.stored_words;
  if (finding.has(Figure::index)) finding.route = route_from(stored_text(finding, "as"));
  if (finding.kind == Kind::wrong_type) finding.expected = expected_from(words.summary);
  if (finding.kind == Kind::backlog) {
    const bool by_bytes = words.summary.find("released memory") != std::string::npos;
    finding.measure = by_bytes ? Measure::bytes : Measure::commands;
  }
  if (finding.kind == Kind::stalled && words.summary.ends_with("released without setting"))
    finding.figures[Figure::event_released] = 1;
  if ((finding.kind == Kind::stalled && words.summary.ends_with("never set")) ||
      (finding.kind == Kind::unfinished_at_exit && words.advice.starts_with("Call clFinish")))
    finding.figures[Figure::exited] = 1;
}

std::vector<KeptAlive> recover_kept_alive(const Finding& finding) {
  std::vector<KeptAliveNode> tree = finding.kept_alive_tree;
  if (tree.empty()) {
    for (const ObjectTotal& objects : finding.kept_alive) tree.push_back({objects, 0});
  }
  constexpr std::size_t deepest = 8;
  const std::size_t process = finding.processes.empty() ? 0 : finding.processes.front();
  std::vector<KeptAlive> groups;
  std::vector<Object> chain;
  for (const KeptAliveNode& node : tree) {
    chain.resize(std::min({chain.size(), node.depth, deepest}));
    groups.push_back({process, groups.size(), chain, node.objects});
    chain.push_back(node.objects.object);
  }
  return groups;
}

// From "2,500 buffers (9.8 MiB) alive at once ...". The bytes were rounded and the call path was
// not stored, so the growth gets no bytes, and a stack that ends at its line.
std::optional<Finding> absorbed_growth_of(Finding& leak) {
  std::string summary = leak.stored_words ? stored_text(leak, "growth") : "";
  std::erase(summary, ',');
  Finding growth;
  std::from_chars(summary.data(), summary.data() + summary.size(), growth.count);
  if (leak.kind != Kind::leak || growth.count == 0 || leak.related.empty()) return {};

  growth.kind = Kind::growth;
  growth.severity = Severity::warning;
  growth.object = leak.object;
  growth.stack = leak.stack;
  growth.stack.resize(std::min(leak.stack.size(), path_start(leak.stack) + 1));
  growth.calls = leak.calls;
  growth.processes = leak.processes;
  growth.related = {{Role::path, growth.count, leak.related.front().call, growth.stack}};
  growth.figures[Figure::bytes_are_unknown] = 1;
  growth.parts = {Part{growth}};
  leak.growth = {growth.object, growth.count, 0};
  return growth;
}

// The figures that are sums cannot be divided, so they stay with the first path. Each other stack
// is shared out by the paths' counts.
std::vector<Part> one_part_for_each_path(const Part& whole) {
  std::vector<Part> parts;
  std::vector<Related> others = whole.related;
  std::erase_if(others, [](const Related& path) { return path.role == Role::path; });
  std::uint64_t count_left = 0;
  for (const Related* path : whole.with_role(Role::path)) count_left += path->count;
  for (const Related* path : whole.with_role(Role::path)) {
    Part& part = parts.emplace_back(whole);
    part.count = path->count;
    part.bytes = path->bytes;
    part.related = {*path};
    for (Related& other : others) {
      const double share = static_cast<double>(path->count) /
                           static_cast<double>(std::max<std::uint64_t>(count_left, 1));
      const std::uint64_t own =
          share >= 1 ? other.count
                     : static_cast<std::uint64_t>(share * static_cast<double>(other.count));
      if (own != 0) part.related.emplace_back(other).count = own;
      other.count -= own;
    }
    count_left -= path->count;
    if (parts.size() > 1)
      std::erase_if(part.figures, [](const auto& figure) {
        return how_to_combine(figure.first) == Combine::sum;
      });
  }
  return parts;
}

}  // namespace

Detail stored_detail(const std::string& label, const std::string& text) {
  if (const std::optional<Label> known = value_named<Label>(label)) return {*known, text};
  static const std::map<std::string, Label> successors = {
      {"proof", Label::cause},    {"why", Label::cause},      {"at peak", Label::cause},
      {"blocked", Label::effect}, {"aborted", Label::effect}, {"held", Label::work},
      {"busiest", Label::work},   {"depth", Label::work},     {"queues", Label::work},
      {"size", Label::memory},    {"less", Label::memory},    {"growth", Label::trend},
      {"rate", Label::trend},     {"rates", Label::trend},    {"as", Label::call},
      {"times", Label::call},     {"count", Label::history},  {"now", Label::history}};
  return {successors.contains(label) ? successors.at(label) : Label::caveat, text, label};
}

void recover_parts(Finding& finding) {
  recover_facts(finding);
  Part whole{finding, {}, recover_kept_alive(finding)};
  if (whole.related.empty() && !finding.stack.empty())
    whole.related = {{Role::path, finding.count, "", finding.stack, finding.bytes}};
  finding.parts =
      whole.with_role(Role::path).size() > 1 ? one_part_for_each_path(whole) : std::vector{whole};
}

void recover_absorbed_growth(Report& report) {
  const auto recover = [&](std::vector<Finding>& findings) {
    for (Finding& finding : findings) {
      if (std::optional<Finding> growth = absorbed_growth_of(finding))
        report.absorbed.push_back(std::move(*growth));
    }
  };
  recover(report.findings);
  if (report.baseline) recover(report.baseline->known);
}

}  // namespace clleak
