#include "tools/cli/output/html_report.hpp"

#include <nlohmann/json.hpp>

#include "tools/cli/findings/phrases.hpp"
#include "tools/cli/output/entries.hpp"
#include "tools/cli/output/hints.hpp"
#include "tools/cli/output/json_report.hpp"

namespace clleak {

const char* page_template();  // made by cmake/EmbedPage.cmake

namespace {

constexpr std::string_view view_key = R"({"view":)";
constexpr std::string_view report_key = R"(,"report":)";

// What the page shows beyond the JSON report, so that it folds and words things as the text does.
nlohmann::json view_of(const Report& report, const Options& options, const std::string& folder) {
  nlohmann::json view = {{"folder", folder},
                         {"status", exit_status(report, options)},
                         {"endings", nlohmann::json::array()},
                         {"entries", nlohmann::json::array()}};
  for (const Process& process : report.processes) view["endings"].push_back(how_it_ended(process));
  std::vector<const Finding*> faults;
  for (const Entry& entry : folded_entries(report)) {
    nlohmann::json json = {{"summary", entry.words.summary}, {"advice", entry.words.advice}};
    // The page takes any other details from the findings themselves.
    if (entry.has_consequences || entry.first().kind == Kind::out_of_memory) {
      for (const Detail& detail : entry.words.details)
        json["details"].push_back({{"label", detail.label}, {"text", detail.text}});
    }
    for (const Finding* finding : entry.findings) {
      json["findings"].push_back(finding - report.findings.data());
      if (finding->severity != Severity::note) faults.push_back(finding);
    }
    view["entries"].push_back(std::move(json));
  }
  view["hints"] = hints_for_missing_lines(faults);
  return view;
}

}  // namespace

std::string to_html(const Report& report, const Options& options, const std::string& folder) {
  const std::string json = std::string(view_key) +
                           view_of(report, options, folder)
                               .dump(-1, ' ', true, nlohmann::json::error_handler_t::replace) +
                           std::string(report_key) + to_json_text(report, JsonLayout::compact) +
                           "}";
  // With no '<' in it, no name can end the script element or start a comment there.
  std::string data;
  for (const char letter : json) letter == '<' ? data.append("\\u003c") : data.append(1, letter);

  std::string page = page_template();
  constexpr std::string_view placeholder = "REPORT_DATA";
  return page.replace(page.find(placeholder), placeholder.size(), data);
}

std::string_view json_in_html(std::string_view page) {
  // A quote inside a string is escaped, and the data has no '<', so no name can pass for these.
  const std::size_t key = page.find(report_key, page.find(view_key));
  if (key == std::string_view::npos) return {};
  page.remove_prefix(key + report_key.size());
  return page.substr(0, page.find("}</script>"));
}

}  // namespace clleak
