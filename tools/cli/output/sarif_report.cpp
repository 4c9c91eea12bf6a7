#include "tools/cli/output/sarif_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <tuple>

#include "tools/cli/findings/explanation.hpp"
#include "tools/cli/findings/kind_pages.hpp"
#include "tools/cli/findings/phrases.hpp"
#include "tools/cli/read/json_mapping.hpp"

namespace clleak {

namespace {

std::string as_uri(std::string_view path) {
  std::string uri;
  for (const char letter : path) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool plain =
        std::isalnum(byte) != 0 || std::string_view("/-._~").find(letter) != std::string_view::npos;
    uri += plain ? std::string(1, letter) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

// A drive's colon must stay as it is.
std::string file_uri(std::string_view path) {
  return starts_with_drive(path)
             ? fmt::format("file:///{}{}", path.substr(0, 2), as_uri(path.substr(2)))
             : "file://" + as_uri(path);
}

// In a message, brackets would make a link and braces a placeholder.
Json message(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (letter == '[' || letter == ']' || letter == '\\') escaped += '\\';
    escaped.append(letter == '{' || letter == '}' ? 2 : 1, letter);
  }
  return {{"text", escaped}};
}

// The help is a document and no message, so its code keeps its braces and brackets.
Json rule(const KindRow& kind) {
  return {{"id", kind.name},
          {"shortDescription", message(kind.meaning)},
          {"fullDescription", message(introduction_to(kind.kind))},
          {"help", {{"text", plain_page_of(kind.kind)}, {"markdown", page_of(kind.kind)}}}};
}

std::string title_of(const Related& path) {
  return fmt::format("{}: {}x {}", path.role.name(), path.count, path.call);
}

// With no line numbers, two calls from one function differ only in their addresses. The schema
// forbids equal stacks, so such paths count as one.
std::vector<Related> distinct_paths(std::vector<Related> paths) {
  constexpr std::size_t most_paths = 20;
  const auto look_alike = [](const Frame& one, const Frame& other) {
    return std::tie(one.function, one.file, one.line, one.module) ==
               std::tie(other.function, other.file, other.line, other.module) &&
           (!one.function.empty() || one.offset == other.offset);
  };
  std::vector<Related> distinct;
  for (Related& path : paths) {
    const auto same = std::ranges::find_if(distinct, [&](const Related& other) {
      return other.role == path.role && other.call == path.call &&
             std::ranges::equal(other.stack, path.stack, look_alike);
    });
    if (same != distinct.end()) {
      same->count += path.count;
    } else if (distinct.size() < most_paths) {
      distinct.push_back(std::move(path));
    }
  }
  return distinct;
}

class SarifWriter {
 public:
  explicit SarifWriter(const std::string& folder)
      : folder_(folder.ends_with('/') ? folder : folder + '/') {}

  [[nodiscard]] Json run(const Report& report) const {
    Json rules = Json::array();
    for (const KindRow& kind : kind_table) rules.push_back(rule(kind));
    Json gaps = Json::array();
    for (const std::string& gap : report.gaps)
      gaps.push_back({{"level", "warning"}, {"message", message(gap)}});
    Json results = Json::array();
    for (const Finding& finding : report.findings) results.push_back(result(finding, report));
    const bool succeeded = !report.is_unaudited() && !report.lost_records;
    return {
        {"tool", {{"driver", {{"name", "clleak"}, {"version", CLLEAK_VERSION}, {"rules", rules}}}}},
        {"originalUriBaseIds", {{"SRCROOT", {{"uri", file_uri(folder_)}}}}},
        {"invocations",
         Json::array({{{"executionSuccessful", succeeded}, {"toolExecutionNotifications", gaps}}})},
        {"results", results}};
  }

 private:
  [[nodiscard]] Json location(const Frame& frame) const {
    std::string path = frame.file.empty() ? frame.module_path : frame.file;
    if (path.empty()) path = frame.module.empty() ? "unknown" : frame.module;
    if (path.starts_with(folder_)) path.erase(0, folder_.size());
    Json physical = {
        {"artifactLocation", path.starts_with('/') || starts_with_drive(path)
                                 ? Json{{"uri", file_uri(path)}}
                                 : Json{{"uri", as_uri(path)}, {"uriBaseId", "SRCROOT"}}}};
    if (frame.line > 0) physical["region"] = {{"startLine", frame.line}};
    return {{"physicalLocation", physical},
            {"message", message(frame.function.empty() ? address_of(frame) : frame.function)}};
  }

  [[nodiscard]] Json stack(const Related& path) const {
    Json frames = Json::array();
    for (const Frame& frame : path.stack)
      frames.push_back({{"location", location(frame)}, {"module", frame.module}});
    return {{"message", message(title_of(path))}, {"frames", frames}};
  }

  // The same as a stack, in the form that GitHub shows: from the outermost caller to the call.
  [[nodiscard]] Json code_flow(const Related& path) const {
    Json steps = Json::array();
    for (std::size_t index = path.stack.size(); index-- > path_start(path.stack);)
      steps.push_back({{"location", location(path.stack[index])}});
    steps.back()["location"]["message"] = message(title_of(path));
    return {{"message", message(title_of(path))},
            {"threadFlows", Json::array({{{"locations", steps}}})}};
  }

  // Code scanning can only mark a line of the project, so a library's leak is put on its caller.
  [[nodiscard]] Frame frame_to_mark(const Finding& finding, const Report& report) const {
    const auto own = std::ranges::find_if(finding.stack, [&](const Frame& frame) {
      return !frame.is_passed_over() && frame.file.starts_with(folder_);
    });
    if (own != finding.stack.end()) return *own;
    if (!finding.stack.empty()) return finding.stack[site_index(finding.stack)];
    Frame program;
    if (!finding.processes.empty() && !report.processes[finding.processes.front()].command.empty())
      program.module = report.processes[finding.processes.front()].command.front();
    return program;
  }

  [[nodiscard]] Json result(const Finding& finding, const Report& report) const {
    Json stacks = Json::array();
    Json flows = Json::array();
    for (const Related& path : distinct_paths(finding.related)) {
      stacks.push_back(stack(path));
      if (!path.stack.empty()) flows.push_back(code_flow(path));
    }
    const Explanation words = explain(finding);
    Json result = {
        {"ruleId", finding.kind.name()},
        {"level", name_of(finding.severity)},
        {"message", message(words.summary + ". " + words.advice)},
        {"locations", Json::array({location(frame_to_mark(finding, report))})},
        {"stacks", stacks},
        {"codeFlows", flows},
        {"properties",
         {{"object", finding.object.name()}, {"count", finding.count}, {"bytes", finding.bytes}}}};
    if (finding.change)
      result["baselineState"] = finding.change == Change::added ? "new" : "updated";
    return result;
  }

  std::string folder_;
};

// They join this run, since code scanning refuses two runs of one tool.
void add_results_of(const Json& log, Json& run) {
  for (const char* list : {"/results", "/invocations"}) {
    const Json::json_pointer theirs(std::string("/runs/0") + list);
    if (!log.contains(theirs)) continue;
    Json& ours = run[Json::json_pointer(list)];
    for (const Json& entry : log.at(theirs)) {
      if (std::find(ours.begin(), ours.end(), entry) == ours.end()) ours.push_back(entry);
    }
  }
}

}  // namespace

std::string to_sarif(const Report& report, const std::string& folder, std::string_view others) {
  Json run = SarifWriter(folder).run(report);
  add_results_of(Json::parse(others, nullptr, false), run);
  const Json log = {{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                    {"version", "2.1.0"},
                    {"runs", Json::array({run})}};
  return log.dump(2, ' ', true, Json::error_handler_t::replace) + '\n';
}

}  // namespace clleak
