#include "tools/cli/output/html_report.hpp"

#include <nlohmann/json.hpp>

#include "tools/cli/output/json_report.hpp"
#include "tools/cli/output/page_view.hpp"

namespace clleak {

const char* page_template();  // made by cmake/EmbedPage.cmake

namespace {

constexpr std::string_view view_key = R"({"view":)";
constexpr std::string_view report_key = R"(,"report":)";

}  // namespace

std::string to_html(const Report& report, const Options& options, const std::string& folder,
                    std::optional<int> status) {
  const std::string json = std::string(view_key) +
                           view_of(report, options, folder, status)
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
