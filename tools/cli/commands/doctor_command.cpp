// clleak doctor: which loader and platforms, and does the layer load.
#include <fmt/format.h>

#include "tools/cli/commands/commands.hpp"
#include "tools/cli/commands/installation.hpp"
#include "tools/cli/doctor/diagnosis.hpp"
#include "tools/cli/findings/phrases.hpp"
#include "tools/cli/output/outputs.hpp"
#include "tools/cli/output/painter.hpp"
#include "tools/cli/run/environment.hpp"
#include "tools/cli/run/run_folder.hpp"

namespace clleak {
namespace {

// Empty if none was named.
std::string named_program(const CommandLine& line) {
  if (line.operands.empty()) return {};
  std::string program = find_program(line.operands.front());
  if (program.empty())
    throw std::runtime_error("cannot find an executable file for " + line.operands.front());
  return program;
}

class Sheet {
 public:
  explicit Sheet(Color color) : painter_(painter_for(color, shows_color(standard_output))) {}

  void row(const char* label, const std::string& value) {
    text_ += fmt::format("  {} {}\n", painter_.paint(fmt::format("{:<8}", label), faint),
                         painter_.paint(value));
  }

  void loader_and_platforms(const Examination& found) {
    if (found.loader_path.empty()) return row("loader", "none");
    row("loader",
        (found.loader_name.empty() ? "" : found.loader_name + " at ") + found.loader_path);
    for (const Examination::Platform& platform : found.platforms) {
      row("platform", platform.name);
      row("", platform.devices.empty() ? "no device" : listed(platform.devices));
    }
  }

  void conclude(const Problem& problem) {
    for (const Driver& driver : problem.drivers)
      row("driver", driver.listed_in + ": " + (driver.fault.empty() ? "it works" : driver.fault));
    text_ += "\n" + painter_.paint("problem: ", style_of(Severity::error)) +
             painter_.paint(problem.what, strong) + "\n";
    row("fix", problem.fix);
    print(text_);
  }

  void conclude(std::size_t contexts) const {
    print(text_ + "\nclleak works here: it audited " + counted(contexts, "context") +
          " in a small test.\n");
  }

 private:
  Painter painter_;
  std::string text_ = "clleak " CLLEAK_VERSION "\n";
};

}  // namespace

int doctor_command(const CommandLine& line) {
  const std::string program = named_program(line);
  const Installation installed = installation();
  const std::unique_ptr<WayIn> way = plan_way_in(program, installed, line.options, "");
  const std::optional<Obstacle> obstacle = way->obstacle();
  const Subject subject{way->choose_loader_to_try(), installed.layer};

  RunFolder folder(subject.layer);
  if (folder.path().empty()) throw std::runtime_error(folder.problem());
  const Examination found =
      examine(program_environment(subject.layer, *way, folder.path(), line.options), subject);
  RunExtras unused;
  const std::vector<Snapshot> audited = folder.collect(unused);
  folder.discard_reported();

  Sheet sheet(line.options.color);
  if (!program.empty()) {
    sheet.row("program", program);
    if (!subject.is_linked && !obstacle)
      sheet.row("", "links no OpenCL library; this is what it would get by the usual name");
  }
  sheet.loader_and_platforms(found);
  if (!subject.why.empty()) sheet.row("route", "through the stand-in, since " + subject.why);
  sheet.row("layer", subject.layer + (audited.empty() ? " did not start" : " loads"));

  std::optional<Problem> problem =
      obstacle ? Problem{obstacle->cause, obstacle->fix} : diagnose(found, audited);
  if (!problem) problem = diagnose_clash(found.loader_path, program);
  if (!problem) {
    sheet.conclude(found.contexts);
    return 0;
  }
  sheet.conclude(*problem);
  return status_clleak_failed;
}

}  // namespace clleak
