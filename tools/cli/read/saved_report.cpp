#include "tools/cli/read/saved_report.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "tools/cli/model/rust_names.hpp"
#include "tools/cli/read/input_file.hpp"
#include "tools/cli/read/older_reports.hpp"

namespace clleak {

using Json = nlohmann::ordered_json;

namespace {

template <class Enum>
Enum parse_name(const Json& json) {
  if (const std::optional<Enum> value = value_named<Enum>(json.get<std::string>())) return *value;
  throw std::runtime_error("unknown value '" + json.get<std::string>() + "'");
}

template <class Value>
void get_if_present(const Json& json, const char* key, Value& value) {
  if (json.contains(key)) json.at(key).get_to(value);
}

template <class Value>
void get_if_present(const Json& json, const char* key, std::optional<Value>& value) {
  if (!json.contains(key)) return;
  value = json.at(key).is_null() ? std::optional<Value>() : json.at(key).get<Value>();
}

// The library copies and compares by recursion, which would overflow the stack.
bool nests_too_deeply(std::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size() && depth <= 64; ++i) {
    if (text[i] == '"') in_string = !in_string;
    if (in_string) {
      if (text[i] == '\\') ++i;
    } else if (text[i] == '[' || text[i] == '{') {
      ++depth;
    } else if (text[i] == ']' || text[i] == '}') {
      --depth;
    }
  }
  return depth > 64;
}

// Whether this much of a large file's start has a field that a report has. A tool such as jq may
// have changed the order of the fields. Throws Json::parse_error for a fault before the text's end.
bool starts_as_a_report(std::string_view start) {
  constexpr std::array fields = {"verdict",     "complete",     "gaps",      "lost_records",
                                 "num_callers", "suppressions", "processes", "findings",
                                 "absorbed",    "baseline"};
  bool has_field = false;
  const auto note_field = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    if (depth == 1 && event == Json::parse_event_t::key)
      has_field = has_field || std::ranges::count(fields, parsed.get<std::string>()) > 0;
    return depth == 0;  // nothing else is kept
  };
  try {
    const Json unused = Json::parse(start, note_field);
  } catch (const Json::parse_error& problem) {
    if (problem.byte < start.size()) throw;
  }
  return has_field;
}

std::runtime_error as_runtime_error(const Json::exception& problem) {
  const std::string_view message = problem.what();  // after the library's "[id] "
  constexpr std::size_t longest = 300;              // it quotes a token, which can have any length
  const bool is_malformed = dynamic_cast<const Json::parse_error*>(&problem) != nullptr;
  return std::runtime_error(fmt::format("{}{}", is_malformed ? "it must be UTF-8 JSON: " : "",
                                        message.substr(message.find(' ') + 1, longest)));
}

std::uint64_t take_figure(Finding& finding, std::string_view name) {
  const auto node = finding.figures.extract(OpenEnum<Figure>::named(name));
  return node ? node.mapped() : 0;
}

void require_processes(const Report& report, const std::vector<Finding>& findings) {
  const auto check = [&](const Evidence& evidence) {
    for (const std::size_t process : evidence.processes) {
      if (process >= report.processes.size())
        throw std::runtime_error("a finding names no process");
    }
  };
  for (const Finding& finding : findings) {
    check(finding);
    std::for_each(finding.parts.begin(), finding.parts.end(), check);
  }
}

}  // namespace

// nlohmann-json finds these by their names and their namespace.

template <class Enum>
static void from_json(const Json& json, OpenEnum<Enum>& value) {
  value = OpenEnum<Enum>::named(json.get<std::string>());
}

static void from_json(const Json& json, Frame& frame) {
  json.at("function").get_to(frame.function);
  json.at("file").get_to(frame.file);
  json.at("line").get_to(frame.line);
  json.at("module").get_to(frame.module);
  frame.offset = std::strtoull(json.value("offset", "0").c_str(), nullptr, 16);
  get_if_present(json, "module_path", frame.module_path);
  get_if_present(json, "source", frame.source);
  get_if_present(json, "inlined", frame.inlined);
  get_if_present(json, "recursive", frame.recursive);
  get_if_present(json, "binding", frame.binding);
  get_if_present(json, "wrapper", frame.wrapper);
  get_if_present(json, "build_id", frame.build_id);
  get_if_present(json, "hashed_function", frame.hashed_function);
  tidy_rust_name(frame);
}

static void from_json(const Json& json, Related& related) {
  json.at("role").get_to(related.role);
  json.at("count").get_to(related.count);
  json.at("stack").get_to(related.stack);
  get_if_present(json, "call", related.call);
  get_if_present(json, "bytes", related.bytes);
  get_if_present(json, "kernels", related.kernels);
  get_if_present(json, "object", related.object);
  get_if_present(json, "error", related.error);
  get_if_present(json, "step", related.step);
}

static void from_json(const Json& json, ObjectTotal& total) {
  json.at("object").get_to(total.object);
  json.at("count").get_to(total.count);
  get_if_present(json, "bytes", total.bytes);
}

static void from_json(const Json& json, KeptAliveNode& node) {
  json.get_to(node.objects);
  json.at("depth").get_to(node.depth);
}

static void from_json(const Json& json, Detail& detail) {
  json.at("label").get_to(detail.label);
  json.at("text").get_to(detail.text);
}

static void from_json(const Json& json, Creations& creations) {
  json.at("process").get_to(creations.process);
  json.at("stack_id").get_to(creations.stack);
  json.at("count").get_to(creations.count);
  json.at("created").get_to(creations.created);
  json.at("calls").at(0).get_to(creations.first_call);
  json.at("calls").at(1).get_to(creations.last_call);
  json.at("milliseconds").at(0).get_to(creations.first_millisecond);
  json.at("milliseconds").at(1).get_to(creations.last_millisecond);
  json.at("calls_in_run").get_to(creations.calls_in_run);
  json.at("commands_in_run").get_to(creations.commands_in_run);
  get_if_present(json, "kernels", creations.kernels);
}

static void from_json(const Json& json, KeptAlive& kept) {
  json.get_to(kept.objects);
  json.at("process").get_to(kept.process);
  json.at("group").get_to(kept.group);
  get_if_present(json, "through", kept.through);
}

// Whatever the JSON lacks stays as it is.
static void read_evidence(const Json& json, Evidence& evidence) {
  get_if_present(json, "count", evidence.count);
  get_if_present(json, "bytes", evidence.bytes);
  if (json.contains("figures")) {
    evidence.figures.clear();
    for (const auto& [name, value] : json.at("figures").get<std::map<std::string, std::uint64_t>>())
      evidence.figures[OpenEnum<Figure>::named(name)] = value;
  }
  get_if_present(json, "trend", evidence.trend);
  get_if_present(json, "expected", evidence.expected);
  get_if_present(json, "route", evidence.route);
  get_if_present(json, "measure", evidence.measure);
  get_if_present(json, "reason", evidence.reason);
  get_if_present(json, "device", evidence.device);
  get_if_present(json, "calls", evidence.calls);
  get_if_present(json, "kernels", evidence.kernels);
  get_if_present(json, "names", evidence.names);
  get_if_present(json, "processes", evidence.processes);
  get_if_present(json, "related", evidence.related);
}

static void from_json(const Json& json, Finding& finding) {
  json.at("kind").get_to(finding.kind);
  finding.severity = parse_name<Severity>(json.at("severity"));
  json.at("object").get_to(finding.object);
  json.at("count").get_to(finding.count);
  json.at("bytes").get_to(finding.bytes);
  json.at("stack").get_to(finding.stack);
  read_evidence(json, finding);
  get_if_present(json, "holds", finding.kept_alive);
  get_if_present(json, "holds_tree", finding.kept_alive_tree);
  get_if_present(json, "change", finding.change);
  get_if_present(json, "growth", finding.growth);
  finding.suppressed = take_figure(finding, "suppressed");
  finding.known = take_figure(finding, "known");
  finding.count_in_baseline = take_figure(finding, "baseline");

  if (json.contains("parts")) {
    for (const Json& entry : json.at("parts")) {
      Part& part = finding.parts.emplace_back(Part{finding, {}, {}});
      read_evidence(entry, part);
      get_if_present(entry, "creations", part.creations);
      get_if_present(entry, "kept_alive", part.kept_alive);
    }
  }
  if (finding.kind.known() && !finding.parts.empty()) return;
  StoredWords& words = finding.stored_words.emplace(StoredWords{{}, finding.count, finding.bytes});
  get_if_present(json, "summary", words.summary);
  get_if_present(json, "details", words.details);
  get_if_present(json, "advice", words.advice);
  if (finding.parts.empty()) migrate_finding(finding);
}

static void from_json(const Json& json, History::Objects& objects) {
  json.at("object").get_to(objects.object);
  json.at("count").get_to(objects.count);
  get_if_present(json, "bytes", objects.bytes);
}

static void from_json(const Json& json, History::Queue& queue) {
  json.at("created").get_to(queue.created);
  json.at("first").get_to(queue.first);
  json.at("depth").get_to(queue.depth);
  json.at("held_bytes").get_to(queue.held_bytes);
}

static void from_json(const Json& json, History::Path& path) {
  json.at("object").get_to(path.object);
  json.at("stack").get_to(path.stack);
  json.at("first").get_to(path.first);
  json.at("bytes").get_to(path.bytes);
}

static void from_json(const Json& json, History::Failure& failure) {
  json.at("microseconds").get_to(failure.microseconds);
  json.at("call").get_to(failure.call);
  json.at("error").get_to(failure.error);
}

static void from_json(const Json& json, History& history) {
  json.at("microseconds").get_to(history.microseconds);
  json.at("calls").get_to(history.calls);
  json.at("memory").get_to(history.memory);
  json.at("depth").get_to(history.depth);
  get_if_present(json, "proven_depth", history.proven_depth);
  json.at("held_bytes").get_to(history.held_bytes);
  json.at("objects").get_to(history.objects);
  json.at("queues").get_to(history.queues);
  get_if_present(json, "live_bytes", history.live_bytes);
  get_if_present(json, "paths", history.paths);
  get_if_present(json, "peak_microseconds", history.peak_microseconds);
  get_if_present(json, "failures", history.failures);
}

static void from_json(const Json& json, ObjectsFrom& site) {
  json.get_to(site.objects);
  json.at("stack").get_to(site.stack);
}

static void from_json(const Json& json, Peak& peak) {
  json.at("bytes").get_to(peak.bytes);
  json.at("paths").get_to(peak.paths);
}

static void from_json(const Json& json, Gain& gain) {
  json.at("object").get_to(gain.object);
  json.at("count").get_to(gain.count);
  json.at("bytes").get_to(gain.bytes);
  json.at("stack").get_to(gain.stack);
}

static void from_json(const Json& json, State& state) {
  json.at("memory").get_to(state.memory);
  json.at("depth").get_to(state.depth);
  get_if_present(json, "proven_depth", state.proven_depth);
  json.at("held_bytes").get_to(state.held_bytes);
  json.at("objects").get_to(state.objects);
  json.at("sites").get_to(state.sites);
  get_if_present(json, "paths", state.paths);
  get_if_present(json, "changes", state.changes);
}

static void from_json(const Json& json, Process& process) {
  json.at("pid").get_to(process.pid);
  json.at("command").get_to(process.command);
  process.ended = parse_name<Ending>(json.at("ended"));
  get_if_present(json, "status", process.status);
  get_if_present(json, "signal", process.signal);
  get_if_present(json, "objects", process.objects);
  get_if_present(json, "commands", process.commands);
  get_if_present(json, "live_objects", process.live_objects);
  get_if_present(json, "ignored_objects", process.ignored_objects);
  get_if_present(json, "host", process.host);
  get_if_present(json, "rank", process.rank);
  get_if_present(json, "launches", process.launches);
  get_if_present(json, "peak", process.peak);
  get_if_present(json, "state", process.state);
  get_if_present(json, "history", process.history);
}

static void from_json(const Json& json, RuleUse& use) {
  json.at("rule").get_to(use.rule);
  json.at("file").get_to(use.file);
  json.at("line").get_to(use.line);
  json.at("hits").get_to(use.hits);
}

static void from_json(const Json& json, BaselineUse& use) {
  json.at("file").get_to(use.file);
  json.at("known").get_to(use.known);
  json.at("fixed").get_to(use.fixed);
}

Report from_json_text(std::string_view text) {
  try {
    if (nests_too_deeply(text)) throw std::runtime_error("it is nested too deeply");
    const Json json = Json::parse(text);
    const int format = json.at("format").get<int>();
    if (format != report_format) {
      throw std::runtime_error(
          fmt::format("it has format {}, and this clleak reads format {}", format, report_format));
    }
    Report report;
    report.verdict = parse_name<Verdict>(json.at("verdict"));
    json.at("gaps").get_to(report.gaps);
    get_if_present(json, "lost_records", report.lost_records);
    json.at("processes").get_to(report.processes);
    json.at("findings").get_to(report.findings);
    get_if_present(json, "num_callers", report.num_callers);
    report.num_callers = std::clamp(report.num_callers, 1, max_num_callers);
    get_if_present(json, "suppressed", report.suppressed);
    get_if_present(json, "suppressed_findings", report.suppressed_findings);
    get_if_present(json, "suppressions", report.suppressions);
    get_if_present(json, "baseline", report.baseline);
    report.leaks = value_named<Leaks>(json.value("leaks", ""));
    json.contains("absorbed") ? void(json.at("absorbed").get_to(report.absorbed))
                              : recover_absorbed_growth(report);
    for (const std::vector<Finding>* findings : report.own_findings())
      require_processes(report, *findings);
    return report;
  } catch (const Json::exception& problem) {
    throw as_runtime_error(problem);
  }
}

Report read_saved_report(const std::string& path) {
  const auto refusal = [&](const std::string& why) {
    return std::runtime_error(path + " is not a report that clleak can read: " + why);
  };
  InputFile input(path, report_limit);
  constexpr std::size_t first_look = 1 << 20;
  try {
    const std::string_view start = input.start(first_look);
    if (start.size() == first_look && !starts_as_a_report(start))
      throw refusal("its first MiB has none of a report's fields");
  } catch (const Json::exception& problem) {
    throw refusal(as_runtime_error(problem).what());
  }
  const std::string_view text = input.whole();
  try {
    return from_json_text(text);
  } catch (const std::runtime_error& problem) {
    throw refusal(problem.what());
  }
}

}  // namespace clleak
