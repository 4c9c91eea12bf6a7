#include "tools/cli/output/page_view.hpp"

#include <nlohmann/json.hpp>

#include <set>
#include <utility>
#include <vector>

#include "tools/cli/findings/explanation.hpp"
#include "tools/cli/findings/kind_pages.hpp"
#include "tools/cli/findings/phrases.hpp"
#include "tools/cli/output/entry_rows.hpp"
#include "tools/cli/output/hints.hpp"
#include "tools/cli/output/process_rows.hpp"
#include "tools/cli/output/verdict_words.hpp"

namespace clleak {
namespace {

using View = nlohmann::json;

View view_of_rows(const std::vector<LabelledRow>& rows) {
  View view = View::array();
  for (std::size_t i = 0; i < rows.size(); ++i)
    view.push_back(View::array({shown_label(rows, i), rows[i].text}));
  return view;
}

class ViewBuilder {
 public:
  ViewBuilder(const Report& report, Options options, const std::string& folder)
      : report_(report), options_(std::move(options)), painter_{false, folder} {
    options_.verbose = false;  // the page has every path a click away
  }

  View build() {
    View view = {{"folder", painter_.folder},
                 {"summary", summary_of(report_, painter_)},
                 {"next_steps", view_of_rows(next_steps(report_, options_))},
                 {"name_for_fixed", name_for_fixed(report_)},
                 {"suppressed", each_alone(report_.suppressed_findings)},
                 {"known", View::array()},
                 {"introductions", View::object()},
                 {"rules", View::array()},
                 {"processes", View::array()}};
    if (report_.baseline) view["known"] = each_alone(report_.baseline->known);
    for (const RuleUse& use : report_.suppressions)
      view["rules"].push_back(describe(use, painter_));
    for (const Process& process : report_.processes) view["processes"].push_back(of(process));
    add_entries(view);
    return view;
  }

 private:
  View of(const Process& process) {
    return {{"name", distinct_name(report_, process)},
            {"ending", how_it_ended(process)},
            {"rows", view_of_rows(rows_of_process(report_, process, true, options_, painter_))}};
  }

  View of(const Entry& entry) {
    View shares = View::array();
    for (const auto& [process, share] : shares_by_process(entry))
      shares.push_back(View::array({process, share.count, share.bytes}));
    return {{"summary", entry.words.summary},
            {"rows", view_of_rows(EntryWriter(report_, options_, painter_).rows_of(entry))},
            {"shares", std::move(shares)}};
  }

  View alone(const Finding& finding) { return of(Entry{{&finding}, explain(finding)}); }

  View each_alone(const std::vector<Finding>& findings) {
    View view = View::array();
    for (const Finding& finding : findings) view.push_back(alone(finding));
    return view;
  }

  void add_entries(View& view) {
    const std::vector<Entry> entries = folded_entries(report_);
    const std::set<const Finding*> long_notes = notes_in_full(entries);
    std::vector<const Finding*> in_full;
    view["entries"] = View::array();
    for (const Entry& entry : entries) {
      View& words = view["entries"].emplace_back(of(entry));
      if (const std::optional<Kind> kind = entry.first().kind.known())
        view["introductions"][entry.first().kind.name()] = introduction_to(*kind);
      words["is_list"] = entry.is_list;
      words["in_full"] =
          entry.first().severity != Severity::note || long_notes.contains(&entry.first());
      if (words["in_full"])
        in_full.insert(in_full.end(), entry.findings.begin(), entry.findings.end());
      for (const Finding* finding : entry.findings) {
        words["findings"].push_back(finding - report_.findings.data());
        if (entry.findings.size() > 1) words["members"].push_back(alone(*finding));
      }
    }
    view["hints"] = hints_for_missing_lines(in_full);
  }

  const Report& report_;
  Options options_;
  Painter painter_;
};

}  // namespace

View view_of(const Report& report, const Options& options, const std::string& folder,
             std::optional<int> status) {
  View view = ViewBuilder(report, options, folder).build();
  if (status) view["status"] = *status;
  return view;
}

}  // namespace clleak
