#include "tools/cli/report/json_report.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <cctype>
#include <stdexcept>

#include "clleak/shared/posix.hpp"
#include "clleak/shared/text.hpp"

namespace clleak {

using Json = nlohmann::ordered_json;

namespace {

template <class Enum>
Enum parse_name(const Json& json, Enum last) {
  for (int value = 0; value <= static_cast<int>(last); ++value) {
    if (json == name_of(static_cast<Enum>(value))) return static_cast<Enum>(value);
  }
  throw std::runtime_error("unknown value '" + json.get<std::string>() + "'");
}

// For the fields that are left out when they have nothing to say.
template <class Value>
void put_if_set(Json& json, const char* key, const Value& value) {
  if (value != Value{}) json[key] = value;
}

template <class Value>
void get_if_present(const Json& json, const char* key, Value& value) {
  if (json.contains(key)) json.at(key).get_to(value);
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
}

static void to_json(Json& json, const Related& related) {
  json = {{"role", related.role},
          {"count", related.count},
          {"call", related.call},
          {"stack", related.stack}};
  put_if_set(json, "bytes", related.bytes);
  put_if_set(json, "kernels", related.kernels);
}

static void from_json(const Json& json, Related& related) {
  json.at("role").get_to(related.role);
  json.at("count").get_to(related.count);
  json.at("stack").get_to(related.stack);
  get_if_present(json, "call", related.call);
  get_if_present(json, "bytes", related.bytes);
  get_if_present(json, "kernels", related.kernels);
}

static void to_json(Json& json, const Held& held) {
  json = {{"object", held.object}, {"count", held.count}};
  put_if_set(json, "bytes", held.bytes);
}

static void from_json(const Json& json, Held& held) {
  json.at("object").get_to(held.object);
  json.at("count").get_to(held.count);
  get_if_present(json, "bytes", held.bytes);
}

static void to_json(Json& json, const HeldTree& held) {
  json = held.objects;
  json["depth"] = held.depth;
}

static void from_json(const Json& json, HeldTree& held) {
  json.get_to(held.objects);
  json.at("depth").get_to(held.depth);
}

static void to_json(Json& json, const Detail& detail) {
  json = {{"label", detail.label}, {"text", detail.text}};
}

static void from_json(const Json& json, Detail& detail) {
  json.at("label").get_to(detail.label);
  json.at("text").get_to(detail.text);
}

static void to_json(Json& json, const Finding& finding) {
  json = {{"kind", finding.kind},       {"severity", name_of(finding.severity)},
          {"object", finding.object},   {"count", finding.count},
          {"bytes", finding.bytes},     {"summary", finding.summary},
          {"advice", finding.advice},   {"details", finding.details},
          {"figures", finding.figures}, {"calls", finding.calls},
          {"kernels", finding.kernels}, {"processes", finding.processes}};
  put_if_set(json, "trend", finding.trend);
  put_if_set(json, "change", finding.change);
  put_if_set(json, "names", finding.names);
  json["stack"] = finding.stack;
  json["related"] = finding.related;
  json["holds"] = finding.holds;
  put_if_set(json, "holds_tree", finding.holds_tree);
}

static void from_json(const Json& json, Finding& finding) {
  json.at("kind").get_to(finding.kind);
  finding.severity = parse_name(json.at("severity"), Severity::note);
  json.at("object").get_to(finding.object);
  json.at("count").get_to(finding.count);
  json.at("bytes").get_to(finding.bytes);
  json.at("stack").get_to(finding.stack);
  get_if_present(json, "summary", finding.summary);
  get_if_present(json, "advice", finding.advice);
  get_if_present(json, "details", finding.details);
  get_if_present(json, "figures", finding.figures);
  get_if_present(json, "calls", finding.calls);
  get_if_present(json, "kernels", finding.kernels);
  get_if_present(json, "processes", finding.processes);
  get_if_present(json, "trend", finding.trend);
  get_if_present(json, "change", finding.change);
  get_if_present(json, "names", finding.names);
  get_if_present(json, "related", finding.related);
  get_if_present(json, "holds", finding.holds);
  get_if_present(json, "holds_tree", finding.holds_tree);
}

static void to_json(Json& json, const History::Objects& objects) {
  json = {{"object", objects.object}, {"count", objects.count}};
  put_if_set(json, "bytes", objects.bytes);
}

static void from_json(const Json& json, History::Objects& objects) {
  json.at("object").get_to(objects.object);
  json.at("count").get_to(objects.count);
  get_if_present(json, "bytes", objects.bytes);
}

static void to_json(Json& json, const History::Queue& queue) {
  json = {{"created", queue.created},
          {"first", queue.first},
          {"depth", queue.depth},
          {"held_bytes", queue.held_bytes}};
}

static void from_json(const Json& json, History::Queue& queue) {
  json.at("created").get_to(queue.created);
  json.at("first").get_to(queue.first);
  json.at("depth").get_to(queue.depth);
  json.at("held_bytes").get_to(queue.held_bytes);
}

static void to_json(Json& json, const History& history) {
  json = {{"microseconds", history.microseconds},
          {"calls", history.calls},
          {"memory", history.memory},
          {"depth", history.depth},
          {"held_bytes", history.held_bytes},
          {"objects", history.objects},
          {"queues", history.queues}};
}

static void from_json(const Json& json, History& history) {
  json.at("microseconds").get_to(history.microseconds);
  json.at("calls").get_to(history.calls);
  json.at("memory").get_to(history.memory);
  json.at("depth").get_to(history.depth);
  json.at("held_bytes").get_to(history.held_bytes);
  json.at("objects").get_to(history.objects);
  json.at("queues").get_to(history.queues);
}

static void to_json(Json& json, const State::Site& site) {
  json = site.objects;
  json["stack"] = site.stack;
}

static void from_json(const Json& json, State::Site& site) {
  json.get_to(site.objects);
  json.at("stack").get_to(site.stack);
}

static void to_json(Json& json, const State& state) {
  json = {{"memory", state.memory},
          {"depth", state.depth},
          {"held_bytes", state.held_bytes},
          {"objects", state.objects},
          {"sites", state.sites}};
  put_if_set(json, "paths", state.paths);
}

static void from_json(const Json& json, State& state) {
  json.at("memory").get_to(state.memory);
  json.at("depth").get_to(state.depth);
  json.at("held_bytes").get_to(state.held_bytes);
  json.at("objects").get_to(state.objects);
  json.at("sites").get_to(state.sites);
  get_if_present(json, "paths", state.paths);
}

static void to_json(Json& json, const Process& process) {
  json = {{"pid", process.pid}, {"command", process.command}, {"ended", name_of(process.ended)}};
  if (process.status) json["status"] = *process.status;
  if (process.signal) json["signal"] = *process.signal;
  json["objects"] = process.objects;
  json["commands"] = process.commands;
  json["live_objects"] = process.live_objects;
  put_if_set(json, "ignored_objects", process.ignored_objects);
  put_if_set(json, "host", process.host);
  put_if_set(json, "rank", process.rank);
  if (process.state) json["state"] = *process.state;
  if (process.history) json["history"] = *process.history;
}

static void from_json(const Json& json, Process& process) {
  json.at("pid").get_to(process.pid);
  json.at("command").get_to(process.command);
  process.ended = parse_name(json.at("ended"), Ending::running);
  if (json.contains("status")) process.status = json.at("status").get<int>();
  if (json.contains("signal")) process.signal = json.at("signal").get<int>();
  get_if_present(json, "objects", process.objects);
  get_if_present(json, "commands", process.commands);
  get_if_present(json, "live_objects", process.live_objects);
  get_if_present(json, "ignored_objects", process.ignored_objects);
  get_if_present(json, "host", process.host);
  get_if_present(json, "rank", process.rank);
  if (json.contains("state")) process.state = json.at("state").get<State>();
  if (json.contains("history")) process.history = json.at("history").get<History>();
}

static void to_json(Json& json, const RuleUse& use) {
  json = {{"rule", use.rule}, {"file", use.file}, {"line", use.line}, {"hits", use.hits}};
}

static void from_json(const Json& json, RuleUse& use) {
  json.at("rule").get_to(use.rule);
  json.at("file").get_to(use.file);
  json.at("line").get_to(use.line);
  json.at("hits").get_to(use.hits);
}

static void to_json(Json& json, const BaselineUse& use) {
  json = {{"file", use.file}, {"known", use.known}, {"fixed", use.fixed}};
}

static void from_json(const Json& json, BaselineUse& use) {
  json.at("file").get_to(use.file);
  json.at("known").get_to(use.known);
  json.at("fixed").get_to(use.fixed);
}

static void require_processes(const Report& report, const std::vector<Finding>& findings) {
  for (const Finding& finding : findings) {
    for (const std::size_t process : finding.processes) {
      if (process >= report.processes.size())
        throw std::runtime_error("a finding names no process");
    }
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
               {"findings", report.findings}};
  if (report.baseline) json["baseline"] = *report.baseline;
  // A path need not be UTF-8, but JSON must be. Escaping the rest keeps it safe to print.
  constexpr bool ascii_only = true;
  const bool compact = layout == JsonLayout::compact;
  const std::string text =
      json.dump(compact ? -1 : 2, ' ', ascii_only, Json::error_handler_t::replace);
  return compact ? text : with_numbers_joined(text);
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
    report.verdict = parse_name(json.at("verdict"), Verdict::unaudited);
    json.at("gaps").get_to(report.gaps);
    get_if_present(json, "lost_records", report.lost_records);
    json.at("processes").get_to(report.processes);
    json.at("findings").get_to(report.findings);
    get_if_present(json, "num_callers", report.num_callers);
    report.num_callers = std::clamp(report.num_callers, 1, max_num_callers);
    get_if_present(json, "suppressed", report.suppressed);
    get_if_present(json, "suppressions", report.suppressions);
    if (json.contains("baseline")) report.baseline = json.at("baseline").get<BaselineUse>();
    require_processes(report, report.findings);
    if (report.baseline) require_processes(report, report.baseline->known);
    return report;
  } catch (const Json::exception& problem) {
    const std::string_view message = problem.what();  // after the library's "[id] "
    throw std::runtime_error(std::string(message.substr(message.find(' ') + 1)));
  }
}

Report read_saved_report(const std::string& path) {
  const std::string text = read_input(path);
  try {
    return from_json_text(text);
  } catch (const std::runtime_error& problem) {
    throw std::runtime_error(path + " is not a report that clleak can read: " + problem.what());
  }
}

}  // namespace clleak
