#include "tools/cli/output/html_report.hpp"

#include <nlohmann/json.hpp>

#include "tools/cli/output/json_report.hpp"

namespace clleak {

const char* page_template();  // made by cmake/EmbedPage.cmake

std::string to_html(const Report& report, const std::string& folder) {
  const std::string json =
      R"({"folder":)" +
      nlohmann::json(folder).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace) +
      R"(,"report":)" + to_json_text(report, JsonLayout::compact) + "}";
  // With no '<' in it, no name can end the script element or start a comment there.
  std::string data;
  for (const char letter : json) letter == '<' ? data.append("\\u003c") : data.append(1, letter);

  std::string page = page_template();
  constexpr std::string_view placeholder = "REPORT_DATA";
  return page.replace(page.find(placeholder), placeholder.size(), data);
}

}  // namespace clleak
