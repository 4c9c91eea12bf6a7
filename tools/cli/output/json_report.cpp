#include "tools/cli/output/json_report.hpp"

#include <cctype>

#include "common/text/strings.hpp"
#include "tools/cli/findings/explanation.hpp"
#include "tools/cli/read/json_fields.hpp"

namespace clleak {
namespace {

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

// It leaves out what is the same as in the finding, which for a finding of one part is nearly all.
Json part_to_json(const Part& part, const Evidence& finding) {
  Json json = Json::object();
  for_each_field<Evidence>([&](const auto& field) {
    if (part.*field.member != finding.*field.member)
      json[field.key] = value_to_json(part.*field.member);
  });
  write_fields(json, part);
  return json;
}

}  // namespace

void to_json(Json& json, const Detail& detail) {
  json = {{"label", detail.stored_label.empty() ? name_of(detail.label) : detail.stored_label},
          {"text", detail.text}};
}

void to_json(Json& json, const Finding& finding) {
  json["kind"] = finding.kind;  // it and the words come first, for people
  write_fields(json, explain(finding));
  write_fields<Evidence>(json, finding);
  for (const auto& count : accepted_counts) {
    if (finding.*count.member != 0) json["figures"][count.key] = finding.*count.member;
  }
  if (!finding.error().empty()) json["error"] = finding.error();
  write_fields(json, finding);
  for (const Part& part : finding.parts) json["parts"].push_back(part_to_json(part, finding));
}

std::string to_json_text(const Report& report, JsonLayout layout) {
  Json json = {
      {"format", report_format}, {"verdict", report.verdict}, {"complete", report.gaps.empty()}};
  write_fields(json, report);
  if (report.leaks) json["leaks"] = *report.leaks;
  if (report.baseline) {
    // Their processes are those of another report.
    for (Json& fixed : json["baseline"]["fixed"]) {
      fixed["processes"] = fixed["related"] = Json::array();
      fixed.erase("parts");
    }
  }
  // A path need not be UTF-8, but JSON must be. Escaping the rest keeps it safe to print.
  constexpr bool ascii_only = true;
  const bool compact = layout == JsonLayout::compact;
  const std::string text =
      json.dump(compact ? -1 : 2, ' ', ascii_only, Json::error_handler_t::replace);
  return compact ? text : with_numbers_joined(text);
}

}  // namespace clleak
