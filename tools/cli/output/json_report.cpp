#include "tools/cli/output/json_report.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cctype>

#include "common/text/strings.hpp"
#include "tools/cli/output/explanation.hpp"

namespace clleak {

using Json = nlohmann::ordered_json;

namespace {

// For the fields that are left out when they have nothing to say.
template <class Value>
void put_if_set(Json& json, const char* key, const Value& value) {
  if (value != Value{}) json[key] = value;
}

template <class Value>
void put_if_set(Json& json, const char* key, const std::optional<Value>& value) {
  if (value) json[key] = *value;
}

// The library gives each element of an array a line, which would bury a report in its histories.
std::string with_numbers_joined(std::string_view text) {
  std::string joined;
  bool in_numbers = false;
  for (const std::string& line : split(text, '\n')) {
    const std::string_view content = trimmed(line);
    const bool is_number = std::isdigit(static_cast<unsigned char>(content.front())) != 0;
    if (is_number || in_numbers) joined.pop_back();
    joined.append(is_number || in_numbers ? content : line) += '\n';
    in_numbers = is_number;
  }
  return joined;
}

}  // namespace

// nlohmann-json finds these by their names and their namespace.

template <class Enum>
static void to_json(Json& json, const OpenEnum<Enum>& value) {
  json = value.name();
}

static void to_json(Json& json, const Frame& frame) {
  json = {{"function", frame.function},
          {"file", frame.file},
          {"line", frame.line},
          {"module", frame.module},
          {"offset", fmt::format("{:#x}", frame.offset)}};
  put_if_set(json, "module_path", frame.module_path);
  put_if_set(json, "source", frame.source);
  put_if_set(json, "inlined", frame.inlined);
  put_if_set(json, "recursive", frame.recursive);
  put_if_set(json, "binding", frame.binding);
  put_if_set(json, "wrapper", frame.wrapper);
  put_if_set(json, "build_id", frame.build_id);
  put_if_set(json, "hashed_function", frame.hashed_function);
}

static void to_json(Json& json, const Related& related) {
  json = {{"role", related.role},
          {"count", related.count},
          {"call", related.call},
          {"stack", related.stack}};
  put_if_set(json, "bytes", related.bytes);
  put_if_set(json, "kernels", related.kernels);
  put_if_set(json, "object", related.object);
  put_if_set(json, "error", related.error);
  put_if_set(json, "step", related.step);
}

static void to_json(Json& json, const ObjectTotal& total) {
  json = {{"object", total.object}, {"count", total.count}};
  put_if_set(json, "bytes", total.bytes);
}

static void to_json(Json& json, const KeptAliveNode& node) {
  json = node.objects;
  json["depth"] = node.depth;
}

static void to_json(Json& json, const Detail& detail) {
  json = {{"label", detail.label}, {"text", detail.text}};
}

static void to_json(Json& json, const Creations& creations) {
  json = {{"process", creations.process},
          {"stack_id", creations.stack},
          {"count", creations.count},
          {"created", creations.created},
          {"calls", std::array{creations.first_call, creations.last_call}},
          {"milliseconds", std::array{creations.first_millisecond, creations.last_millisecond}},
          {"calls_in_run", creations.calls_in_run},
          {"commands_in_run", creations.commands_in_run}};
  put_if_set(json, "kernels", creations.kernels);
}

static void to_json(Json& json, const KeptAlive& kept) {
  json = kept.objects;
  json["process"] = kept.process;
  json["group"] = kept.group;
  put_if_set(json, "through", kept.through);
}

static std::map<std::string, std::uint64_t> by_name(const Figures& figures) {
  std::map<std::string, std::uint64_t> named;
  for (const auto& [figure, value] : figures) named[figure.name()] = value;
  return named;
}

// It leaves out what is the same as in the finding, which for a finding of one part is nearly all.
static Json part_to_json(const Part& part, const Evidence& finding) {
  Json json = Json::object();
  const auto put_if_own = [&](const char* key, auto Evidence::*field) {
    if (part.*field == finding.*field) return;
    if constexpr (requires { (part.*field).has_value(); }) {
      json[key] = part.*field ? Json(*(part.*field)) : Json();
    } else {
      json[key] = part.*field;
    }
  };
  put_if_own("count", &Evidence::count);
  put_if_own("bytes", &Evidence::bytes);
  if (part.figures != finding.figures) json["figures"] = by_name(part.figures);
  put_if_own("trend", &Evidence::trend);
  put_if_own("expected", &Evidence::expected);
  put_if_own("route", &Evidence::route);
  put_if_own("measure", &Evidence::measure);
  put_if_own("reason", &Evidence::reason);
  put_if_own("device", &Evidence::device);
  put_if_own("calls", &Evidence::calls);
  put_if_own("kernels", &Evidence::kernels);
  put_if_own("names", &Evidence::names);
  put_if_own("processes", &Evidence::processes);
  put_if_own("related", &Evidence::related);
  put_if_set(json, "creations", part.creations);
  put_if_set(json, "kept_alive", part.kept_alive);
  return json;
}

static void to_json(Json& json, const Finding& finding) {
  const Explanation words = explain(finding);
  json = {{"kind", finding.kind},
          {"severity", name_of(finding.severity)},
          {"object", finding.object},
          {"count", finding.count},
          {"bytes", finding.bytes},
          {"summary", words.summary},
          {"advice", words.advice},
          {"details", words.details},
          {"figures", by_name(finding.figures)},
          {"calls", finding.calls},
          {"kernels", finding.kernels},
          {"processes", finding.processes}};
  put_if_set(json["figures"], "suppressed", finding.suppressed);
  put_if_set(json["figures"], "known", finding.known);
  put_if_set(json["figures"], "baseline", finding.count_in_baseline);
  put_if_set(json, "trend", finding.trend);
  put_if_set(json, "expected", finding.expected);
  put_if_set(json, "route", finding.route);
  put_if_set(json, "measure", finding.measure);
  put_if_set(json, "reason", finding.reason);
  put_if_set(json, "error", finding.error());
  put_if_set(json, "device", finding.device);
  put_if_set(json, "change", finding.change);
  put_if_set(json, "names", finding.names);
  put_if_set(json, "growth", finding.growth);
  json["stack"] = finding.stack;
  json["related"] = finding.related;
  json["holds"] = finding.kept_alive;
  put_if_set(json, "holds_tree", finding.kept_alive_tree);
  // A finding from an older report gets no parts, so that its words are read back next time too.
  if (finding.stored_words && finding.kind.known()) return;
  for (const Part& part : finding.parts) json["parts"].push_back(part_to_json(part, finding));
}

static void to_json(Json& json, const History::Objects& objects) {
  json = {{"object", objects.object}, {"count", objects.count}};
  put_if_set(json, "bytes", objects.bytes);
}

static void to_json(Json& json, const History::Queue& queue) {
  json = {{"created", queue.created},
          {"first", queue.first},
          {"depth", queue.depth},
          {"held_bytes", queue.held_bytes}};
}

static void to_json(Json& json, const History::Path& path) {
  json = {
      {"object", path.object}, {"stack", path.stack}, {"first", path.first}, {"bytes", path.bytes}};
}

static void to_json(Json& json, const History::Failure& failure) {
  json = {{"microseconds", failure.microseconds}, {"call", failure.call}, {"error", failure.error}};
}

static void to_json(Json& json, const History& history) {
  json = {{"microseconds", history.microseconds},
          {"calls", history.calls},
          {"memory", history.memory},
          {"depth", history.depth},
          {"held_bytes", history.held_bytes},
          {"objects", history.objects},
          {"queues", history.queues}};
  put_if_set(json, "proven_depth", history.proven_depth);
  put_if_set(json, "live_bytes", history.live_bytes);
  put_if_set(json, "paths", history.paths);
  put_if_set(json, "peak_microseconds", history.peak_microseconds);
  put_if_set(json, "failures", history.failures);
}

static void to_json(Json& json, const ObjectsFrom& site) {
  json = site.objects;
  json["stack"] = site.stack;
}

static void to_json(Json& json, const Peak& peak) {
  json = {{"bytes", peak.bytes}, {"paths", peak.paths}};
}

static void to_json(Json& json, const Gain& gain) {
  json = {
      {"object", gain.object}, {"count", gain.count}, {"bytes", gain.bytes}, {"stack", gain.stack}};
}

static void to_json(Json& json, const State& state) {
  json = {{"memory", state.memory},
          {"depth", state.depth},
          {"held_bytes", state.held_bytes},
          {"objects", state.objects},
          {"sites", state.sites}};
  put_if_set(json, "proven_depth", state.proven_depth);
  put_if_set(json, "paths", state.paths);
  put_if_set(json, "changes", state.changes);
}

static void to_json(Json& json, const Process& process) {
  json = {{"pid", process.pid}, {"command", process.command}, {"ended", name_of(process.ended)}};
  put_if_set(json, "status", process.status);
  put_if_set(json, "signal", process.signal);
  json["objects"] = process.objects;
  json["commands"] = process.commands;
  json["live_objects"] = process.live_objects;
  put_if_set(json, "ignored_objects", process.ignored_objects);
  put_if_set(json, "host", process.host);
  put_if_set(json, "rank", process.rank);
  put_if_set(json, "launches", process.launches);
  put_if_set(json, "peak", process.peak);
  put_if_set(json, "state", process.state);
  put_if_set(json, "history", process.history);
}

static void to_json(Json& json, const RuleUse& use) {
  json = {{"rule", use.rule}, {"file", use.file}, {"line", use.line}, {"hits", use.hits}};
}

static void to_json(Json& json, const BaselineUse& use) {
  json = {{"file", use.file}, {"known", use.known}, {"fixed", use.fixed}};
  // Their processes are those of another report.
  for (Json& fixed : json["fixed"]) {
    fixed["processes"] = fixed["related"] = Json::array();
    fixed.erase("parts");
  }
}

std::string to_json_text(const Report& report, JsonLayout layout) {
  Json json = {{"format", report_format},
               {"verdict", name_of(report.verdict)},
               {"complete", report.gaps.empty()},
               {"gaps", report.gaps},
               {"lost_records", report.lost_records},
               {"num_callers", report.num_callers},
               {"suppressed", report.suppressed},
               {"suppressions", report.suppressions},
               {"processes", report.processes},
               {"findings", report.findings},
               {"absorbed", report.absorbed}};
  put_if_set(json, "suppressed_findings", report.suppressed_findings);
  if (report.leaks) json["leaks"] = name_of(*report.leaks);
  put_if_set(json, "baseline", report.baseline);
  // A path need not be UTF-8, but JSON must be. Escaping the rest keeps it safe to print.
  constexpr bool ascii_only = true;
  const bool compact = layout == JsonLayout::compact;
  const std::string text =
      json.dump(compact ? -1 : 2, ' ', ascii_only, Json::error_handler_t::replace);
  return compact ? text : with_numbers_joined(text);
}

}  // namespace clleak
