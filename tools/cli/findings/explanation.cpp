#include "tools/cli/findings/explanation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak {
namespace {

// The finding has lost or gained parts since its words were stored. Those that have no figures
// behind them, such as rates, are kept, and still describe the largest part.
void keep_stored_details(const StoredWords& stored, Explanation& words) {
  for (const Detail& detail : stored.details) {
    if (detail.label != Label::trend && detail.label != Label::memory &&
        detail.stored_label != "at peak")
      continue;
    const auto fresh = std::ranges::find(words.details, detail.label, &Detail::label);
    if (fresh == words.details.end()) {
      words.details.push_back(detail);
    } else if (detail.text.starts_with(fresh->text + ", ")) {
      *fresh = detail;
    }
  }
}

Explanation explain_itself(const Finding& finding) {
  const std::optional<StoredWords>& stored = finding.stored_words;
  if (stored && stored->count == finding.count && stored->bytes == finding.bytes) return *stored;

  Explanation words;
  if (finding.kind.known()) {
    words = definition_of(*finding.kind.known()).explain(finding);
    if (stored) keep_stored_details(*stored, words);
  } else if (stored) {
    const std::string caveat = "These words describe the largest report. ";
    words = {stored->summary, stored->details, stored->advice};
    // An earlier merge may have left one, with its own totals.
    std::erase_if(words.details,
                  [&](const Detail& detail) { return detail.text.starts_with(caveat); });
    words.details.push_back({Label::caveat, caveat + "All reports together have " +
                                                amount(finding.count, "case", finding.bytes) +
                                                "."});
  }
  return words;
}

// The title has the worst severity, and the count of all parts.
void describe_milder_parts(const Finding& finding, Explanation& words) {
  std::map<Severity, std::uint64_t> counts;
  for (const Part& part : finding.parts) {
    if (part.severity > finding.severity) counts[part.severity] += part.count;
  }
  for (const auto& [severity, count] : counts) {
    if (count == 0) continue;
    words.details.push_back(
        {Label::caveat,
         fmt::format("{} of the {} would be only a {} without the others.", with_commas(count),
                     with_commas(finding.count), name_of(severity))});
  }
}

}  // namespace

Explanation explain(const Finding& finding) {
  Explanation words = explain_itself(finding);
  if (!finding.stored_words) describe_milder_parts(finding, words);
  if (finding.has(Figure::explains_death) && !finding.stored_words)
    words.details.push_back({Label::effect, "The process died after this."});
  if (finding.growth && std::ranges::count(words.details, "growth", &Detail::stored_label) == 0) {
    Finding growth;
    growth.object = finding.growth->object;
    growth.count = finding.growth->count;
    growth.bytes = finding.growth->bytes;
    words.details.push_back(
        {Label::trend, "the same line also had " + kinds::growth::explain(growth).summary});
  }
  return words;
}

}  // namespace clleak
