#include "tools/cli/output/outputs.hpp"

#include <filesystem>

#include "common/platform/processes.hpp"
#include "common/text/numbers.hpp"
#include "common/text/printable.hpp"
#include "tools/cli/output/html_report.hpp"
#include "tools/cli/output/json_report.hpp"
#include "tools/cli/output/sarif_report.hpp"
#include "tools/cli/output/suppression_rules.hpp"
#include "tools/cli/output/text_report.hpp"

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

Outputs::Outputs(const Options& options, int pid)
    : options_(options),
      outputs_{{
          {"--json", &Options::json,
           [](const Report& report, auto&) { return to_json_text(report); }},
          {"--html", &Options::html,
           [this](const Report& report, auto&) {
             return to_html(report, options_, working_folder());
           }},
          {"--sarif", &Options::sarif,
           [](const Report& report, auto&) { return to_sarif(report, working_folder()); }},
          {"--gen-suppressions", &Options::gen_suppressions,
           [](const Report& report, auto&) { return rules_with_warning(report); }},
          {"--log-file", &Options::log_file,
           [this](const Report& report, const OutputFile& file) {
             return text(report, file.is_terminal());
           }},
      }} {
  for (Output& output : outputs_) {
    if (!(options.*output.pattern).empty()) attempt(output, [&] { open(output, pid); });
  }
}

void Outputs::open(Output& output, int pid) {
  const std::string path = expand_file_pattern(options_.*output.pattern, pid);
  const auto refuse = [&](const char* other) {
    throw std::runtime_error(
        fmt::format("{} and {} name the same file, {}", other, output.option, path));
  };
  const auto is_output = [&](const std::string& input) {
    std::error_code missing;
    return std::filesystem::equivalent(input, path, missing);
  };
  if (is_output(options_.baseline)) refuse("--baseline");
  if (std::ranges::any_of(options_.suppressions, is_output)) refuse("--suppressions");
  output.file.emplace(path);
  for (const Output& other : outputs_) {
    if (&other != &output && other.file && other.file->collides_with(*output.file))
      refuse(other.option);
  }
}

void Outputs::clear() {
  for (Output& output : outputs_) {
    if (output.file) attempt(output, [&] { output.file->clear(); });
  }
}

std::string Outputs::text(const Report& report, bool to_terminal) const {
  return to_text(report, options_, painter_for(options_.color, to_terminal));
}

int Outputs::deliver(const Report& report) {
  // A closed pipe or a size limit on one output must not cost the others, or the exit status.
  ignore_output_signals();
  for (Output& output : outputs_) {
    if (output.file)
      attempt(output, [&] { output.file->write(output.render(report, *output.file)); });
  }
  for (const std::string& problem : problems_) complain(problem);
  const bool is_printed =
      !outputs_.back().file && write_all(standard_error, text(report, is_terminal(standard_error)));
  const auto has_file = [](const Output& output) { return output.file.has_value(); };
  has_delivered_ = problems_.empty() && (is_printed || std::ranges::any_of(outputs_, has_file));

  const int status = exit_status(report, options_);
  return status == 0 && !problems_.empty() ? status_clleak_failed : status;
}

}  // namespace clleak
