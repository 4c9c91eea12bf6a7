#include "tools/cli/output/outputs.hpp"

#include <algorithm>
#include <filesystem>

#include "common/platform/processes.hpp"
#include "common/text/numbers.hpp"
#include "common/text/printable.hpp"
#include "tools/cli/analysis/acceptance.hpp"
#include "tools/cli/analysis/grouping.hpp"
#include "tools/cli/analysis/merge.hpp"
#include "tools/cli/output/html_report.hpp"
#include "tools/cli/output/json_report.hpp"
#include "tools/cli/output/sarif_report.hpp"
#include "tools/cli/output/suppression_rules.hpp"
#include "tools/cli/output/text_report.hpp"
#include "tools/cli/read/saved_report.hpp"

namespace clleak {
namespace {

std::string rules_with_warning(const Report& report) {
  GeneratedRules rules = rules_for(report);
  if (rules.findings_without_rule > 0) {
    complain("warning: --gen-suppressions has no name to match for " +
             counted(rules.findings_without_rule, "finding") +
             ", and writes no rule of bare wildcards");
  }
  return std::move(rules.text);
}

// Text that is no report, such as the program's own, is no result to keep.
Report together_with(std::string_view others_json, const Report& report) {
  try {
    const Report others = from_json_text(others_json);
    return Acceptance().report_on(merged(ungrouped(report), {others}));
  } catch (const std::runtime_error&) {
    return report;
  }
}

}  // namespace

void complain(std::string_view message) {
  write_all(standard_error, "clleak: " + printable(message) + "\n");
}

void print(std::string_view text) {
  if (!write_all(standard_output, text)) throw_system_error("cannot write to stdout");
}

template <class Work>
void Outputs::attempt(Output& output, Work work) {
  try {
    work();
  } catch (const std::runtime_error& problem) {
    problems_.emplace_back(problem.what());
    output.file.reset();
  }
}

Outputs::Outputs(const Options& options, int pid, std::vector<Input> inputs)
    : options_(options),
      inputs_(std::move(inputs)),
      outputs_{{
          {"--json", &Options::json,
           [](const Report& report, std::string_view others) {
             return to_json_text(together_with(others, report));
           }},
          {"--html", &Options::html,
           [this](const Report& report, std::string_view others) {
             return to_html(together_with(json_in_html(others), report), options_, working_folder(),
                            programs_status_ ? std::optional(status_for(report)) : std::nullopt);
           }},
          {"--sarif", &Options::sarif,
           [](const Report& report, std::string_view others) {
             return to_sarif(report, working_folder(), others);
           }},
          {"--gen-suppressions", &Options::gen_suppressions,
           [](const Report& report, std::string_view others) {
             return std::string(others) + rules_with_warning(report);
           }},
          {"--log-file", &Options::log_file,
           [this](const Report& report, std::string_view others) {
             return std::string(others) + text(report, outputs_.back().file->shows_color());
           }},
      }} {
  inputs_.push_back({"--baseline", options.baseline});
  for (const std::string& rules : options.suppressions)
    inputs_.push_back({"--suppressions", rules});
  for (Output& output : outputs_) {
    if (!(options.*output.pattern).empty()) attempt(output, [&] { open(output, pid); });
  }
}

void Outputs::open(Output& output, int pid) {
  const std::string path = expand_file_pattern(options_.*output.pattern, pid);
  const auto same_file = [&](const std::string& other) {
    return fmt::format("{} and {} name the same file, {}", other, output.option, path);
  };
  for (const Input& input : inputs_) {
    std::error_code missing;
    if (!std::filesystem::is_regular_file(path, missing) ||
        !std::filesystem::equivalent(input.path, path, missing))
      continue;
    output.replaces_input = input.is_in_report && output.pattern == &Options::json;
    if (output.replaces_input) continue;
    if (refusal_.empty()) refusal_ = same_file(input.role);
    throw std::runtime_error(same_file(input.role));
  }
  output.file.emplace(path);
  for (const Output& other : outputs_) {
    if (&other != &output && other.file && other.file->collides_with(*output.file))
      throw std::runtime_error(same_file(other.option));
  }
}

bool Outputs::has_files() const {
  return std::ranges::any_of(outputs_,
                             [](const Output& output) { return output.file.has_value(); });
}

void Outputs::clear() {
  for (Output& output : outputs_) {
    if (output.file) attempt(output, [&] { output.file->clear(); });
  }
}

std::string Outputs::text(const Report& report, bool to_terminal) const {
  return to_text(report, options_, painter_for(options_.color, to_terminal));
}

int Outputs::status_for(const Report& report) const {
  if (const int status = programs_status_.value_or(0); status != 0) return status;
  const int status = exit_status(report, options_);
  return status == 0 && !problems_.empty() ? status_clleak_failed : status;
}

int Outputs::deliver(const Report& report, std::optional<WallTime> shared_since,
                     std::optional<int> programs_status) {
  programs_status_ = programs_status;
  // A closed pipe or a size limit on one output must not cost the others, or the exit status.
  ignore_output_signals();
  for (Output& output : outputs_) {
    if (!output.file) continue;
    const auto render = [&](std::string_view others) { return output.render(report, others); };
    attempt(output, [&] {
      output.replaces_input ? output.file->replace(render(""))
                            : output.file->write(shared_since, render);
    });
  }
  for (const std::string& problem : problems_) complain(problem);
  const bool is_printed =
      !outputs_.back().file && write_all(standard_error, text(report, shows_color(standard_error)));

  has_delivered_ = problems_.empty() && (is_printed || has_files());
  return status_for(report);
}

}  // namespace clleak
