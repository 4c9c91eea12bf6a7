#include "tools/cli/findings/launch_phrases.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <vector>

#include "common/ledger/launch_record.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak {
namespace {

std::vector<std::string> short_arguments_of(const Finding& finding) {
  std::vector<std::string> sentences;
  for (const auto& [enqueue, arguments] : finding.launches()) {
    const std::uint64_t items = ledger::work_items_in(enqueue->work_size);
    for (const Related* argument : arguments) {
      const ObjectType type =
          argument->object.value_or(finding.object).known().value_or(ObjectType::link);
      if (ledger::bytes_lacking(type, argument->bytes, items) == 0) continue;
      const std::string sentence =
          fmt::format("Argument {} of {} has fewer bytes ({}) than there are work-items ({}).",
                      *argument->argument, listed(enqueue->kernels), with_commas(argument->bytes),
                      with_commas(items));
      if (std::ranges::count(sentences, sentence) == 0) sentences.push_back(sentence);
    }
  }
  return sentences;
}

}  // namespace

bool has_short_argument(const Finding& finding) { return !short_arguments_of(finding).empty(); }

void explain_launches(const Finding& finding, Explanation& words) {
  if (finding.launches().empty()) return;
  constexpr std::size_t most = 3;
  std::vector<std::string> sentences = short_arguments_of(finding);
  sentences.resize(std::min(sentences.size(), most));
  for (const std::string& sentence : sentences) words.details.push_back({Label::cause, sentence});
  words.advice += std::string(words.advice.empty() ? "" : " ") +
                  "Check each kernel's work size and indexes against the sizes of its arguments. "
                  "To find the kernel's line, run: oclgrind " +
                  finding.command;
}

}  // namespace clleak
