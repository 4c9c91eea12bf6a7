#include "tools/cli/read/saved_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "tools/cli/read/input_file.hpp"
#include "tools/cli/read/json_fields.hpp"
#include "tools/cli/read/older_reports.hpp"

namespace clleak {

namespace {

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

void require_processes(Report& report) {
  const auto check = [&](const Evidence& evidence) {
    for (const std::size_t process : evidence.processes) {
      if (process >= report.processes.size())
        throw std::runtime_error("a finding names no process");
    }
  };
  for (const auto& [disposition, findings] : report.lists()) {
    for (const Finding& finding : *findings) {
      check(finding);
      std::ranges::for_each(finding.parts, check);
    }
  }
}

}  // namespace

void from_json(const Json& json, Detail& detail) {
  detail = stored_detail(json.at("label"), json.at("text"));
}

void from_json(const Json& json, Finding& finding) {
  read_fields<Evidence>(json, finding);
  read_fields(json, finding);
  for (const auto& count : accepted_counts) {
    if (const auto figure = finding.figures.extract(OpenEnum<Figure>::named(count.key)))
      finding.*count.member = figure.mapped();
  }
  const bool has_parts = json.contains("parts") && !json.at("parts").empty();
  if (!finding.kind.known() || !has_parts)
    read_fields<Explanation>(
        json, finding.stored_words.emplace(StoredWords{{}, finding.count, finding.bytes}));
  if (!has_parts) return recover_parts(finding);

  for (const Json& entry : json.at("parts")) {
    Part& part = finding.parts.emplace_back(Part{finding});
    for_each_field<Evidence>(
        [&](const auto& field) { read_if_present(entry, field.key, part.*field.member); });
    read_fields(entry, part);
  }
  if (finding.kind.known()) finding.stored_words = finding.parts.front().stored_words;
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
    read_fields(json, report);
    report.num_callers = std::clamp(report.num_callers, 1, max_num_callers);
    report.leaks = value_named<Leaks>(json.value("leaks", ""));
    require_processes(report);
    if (!json.contains("absorbed")) recover_absorbed_growth(report);
    bring_up_to_date(report);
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
