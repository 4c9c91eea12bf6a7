#include "tools/cli/report/outputs.hpp"

#include <csignal>

#include "clleak/shared/printable.hpp"
#include "tools/cli/report/json_report.hpp"
#include "tools/cli/report/text_report.hpp"

namespace clleak {

void complain(std::string_view message) {
  write_all(STDERR_FILENO, "clleak: " + printable(message) + "\n");
}

void print(std::string_view text) {
  if (!write_all(STDOUT_FILENO, text)) throw_system_error("cannot write to stdout");
}

template <class Work>
void Outputs::attempt(std::optional<OutputFile>& file, Work work) {
  try {
    work();
  } catch (const std::system_error& problem) {
    problems_.emplace_back(problem.what());
    file.reset();
  }
}

Outputs::Outputs(const Options& options, int pid) : options_(options) {
  const auto open = [&](std::optional<OutputFile>& file, const std::string& pattern) {
    if (!pattern.empty()) attempt(file, [&] { file.emplace(expand_file_pattern(pattern, pid)); });
  };
  open(json_, options.json);
  open(log_, options.log_file);
  if (json_ && log_ && json_->collides_with(*log_)) {
    problems_.push_back("--json and --log-file name the same file, " + options.json);
    log_.reset();
  }
}

void Outputs::clear() {
  for (auto* file : {&json_, &log_}) {
    if (*file) attempt(*file, [&] { (*file)->clear(); });
  }
}

std::string Outputs::text(const Report& report, bool to_terminal) const {
  return to_text(report, options_, painter_for(options_.color, to_terminal));
}

int Outputs::deliver(const Report& report) {
  // A closed pipe or a size limit on one output must not cost the others, or the exit status.
  for (const int signal : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(signal, SIG_IGN));
  if (json_) attempt(json_, [&] { json_->write(to_json_text(report)); });
  if (log_) attempt(log_, [&] { log_->write(text(report, log_->is_terminal())); });
  for (const std::string& problem : problems_) complain(problem);
  if (!log_) write_all(STDERR_FILENO, text(report, ::isatty(STDERR_FILENO) == 1));

  const int status = exit_status(report, options_);
  return status == 0 && !problems_.empty() ? status_clleak_failed : status;
}

}  // namespace clleak
