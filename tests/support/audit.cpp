#include "tests/support/audit.hpp"

#include <filesystem>

#include <this_system/traits.hpp>

#include "common/text/strings.hpp"
#include "tests/support/ways.hpp"

namespace test {
namespace {

// Compiling kernels is slow, so CI lets all its builds share one folder.
std::string kernel_cache() {
  const std::string chosen = clleak::environment_variable("CLLEAK_TEST_CACHE");
  return chosen.empty() ? BUILD_DIR "/tests/cache" : chosen;
}

}  // namespace

std::string program(const std::string& name) {
  return BUILD_DIR "/tests/programs/" + name + executable_suffix;
}

std::string library(const std::string& name) {
  return BUILD_DIR "/tests/programs/lib" + name + library_suffix;
}

std::string demo(const std::string& name) { return BUILD_DIR "/demos/" + name + executable_suffix; }

Words scenario(const std::string& words) {
  return Words{program("scenarios")} + clleak::split(words, ' ');
}

Words stub_scenario(const std::string& words) {
  return Words{program("stub_scenarios")} + clleak::split(words, ' ');
}

bool on_own_pocl() { return clleak::environment_variable("CLLEAK_TEST_VENDORS").empty(); }

std::string vendors() {
  return on_own_pocl() ? BUILD_DIR "/tests/vendors/"
                       : clleak::environment_variable("CLLEAK_TEST_VENDORS") + "/";
}

std::string chosen_by(const char* variable, const std::string& usual) {
  const std::string chosen = clleak::environment_variable(variable);
  return chosen.empty() ? usual : chosen;
}

std::string python() { return chosen_by("CLLEAK_TEST_PYTHON", "/usr/bin/python3"); }

Words on_fake(const std::string& script, const Words& command) {
  return Words{"env", "OCL_ICD_VENDORS=" + fake_vendors, "FAKE_DRIVER=" + script} + command;
}

Kinds Audited::kinds() const {
  Kinds kinds;
  for (const Json& finding : report.at("findings"))
    kinds.push_back(clleak::value_named<Kind>(finding.at("kind").get<std::string>()).value());
  return kinds;
}

bool Audited::lacks(Kind kind) const {
  INFO(err);
  REQUIRE(verdict() != "unaudited");
  return findings(kind).empty();
}

std::vector<Json> Audited::findings(Kind kind) const {
  std::vector<Json> found;
  for (const Json& finding : report.at("findings")) {
    if (finding.at("kind") == name_of(kind)) found.push_back(finding);
  }
  return found;
}

Json Audited::finding(Kind kind, const std::string& object) const {
  std::vector<Json> found = findings(kind);
  std::erase_if(found, [&](const Json& finding) { return finding.at("object") != object; });
  INFO(err);
  REQUIRE(found.size() == 1);
  return found.front();
}

Counts Audited::totals(Kind kind) const {
  REQUIRE(verdict() != "unaudited");
  Counts counts;
  for (const Json& finding : findings(kind))
    counts[finding.at("object")] += finding.at("count").get<int>();
  return counts;
}

Subprocess Workspace::start(const Words& command, Environment environment,
                            const std::string& terminal) const {
  choose_loader(*this, environment);
  environment.insert({{clleak::this_system::temporary_variable, path()},
                      {"OCL_ICD_VENDORS", vendors()},
                      {"POCL_CACHE_DIR", kernel_cache()},
                      {"XDG_CACHE_HOME", kernel_cache()},
                      {"OPENCL_LAYERS", ""},
                      {"CLLEAK_OPTIONS", ""}});
  return {command, environment, path(), terminal};
}

Result Workspace::run(const Words& command, const Environment& environment) const {
  return start(command, environment).finish();
}

Audited Workspace::audit(Way way, const Words& command, const Words& options,
                         Environment environment) const {
  Words launcher = {CLLEAK};
  std::string variable;
  for (const std::string& option : Words{"json=report.json", "error-exitcode=23"} + options) {
    launcher.push_back("--" + option);
    variable += option + ":";
  }
  std::filesystem::remove(*this / "report.json");
  if (const std::string more = chosen_by("CLLEAK_TEST_OPTION", ""); !more.empty())
    launcher.push_back(more);
  if (way == Way::launcher) return with_report(run(launcher + command, environment));
  environment.insert({{"OPENCL_LAYERS", LAYER}, {"CLLEAK_OPTIONS", variable}});
  return with_report(run_with_layer_alone(*this, command, environment));
}

Audited Workspace::with_report(Result result) const {
  const std::string text = clleak::read_file(*this / "report.json");
  INFO("status " << result.status << "\n" << result.err);
  REQUIRE_FALSE(text.empty());
  // A scenario that stops early has no findings, which must not pass for the right answer.
  REQUIRE_THAT(result.err, !Contains("the scenario expected"));
  return {std::move(result), Json::parse(text)};
}

Audited Workspace::report(const Words& arguments) const {
  return with_report(run(Words{CLLEAK, "report", "--json=report.json"} + arguments));
}

Audited Workspace::report_on(int pid) const { return report({std::to_string(pid)}); }

void Workspace::await_finding(int pid, Kind kind) const {
  for (int tries = 0; tries < 2000; ++tries) {
    if (!report_on(pid).findings(kind).empty()) return;
  }
  FAIL("the process never got there");
}

std::string first_title(const std::string& text) {
  const std::size_t start = text.find("\n\n") + 2;
  return text.substr(start, text.find('\n', start) - start);
}

void check_clean(const Audited& run) {
  INFO(run.err);
  CHECK(run.verdict() == "clean");
  CHECK(run.report.at("complete") == true);
  CHECK(run.status == 0);
}

void check_refused(const Result& result, int status, const std::string& cause) {
  CHECK(result.status == status);
  CHECK(result.out.empty());
  CHECK_THAT(result.err, StartsWith("clleak: ") && Contains(cause));
  CHECK(occurrences(result.err, "\n") == 1);
}

void check_no_findings(const Audited& run) {
  check_clean(run);
  INFO(run.err);
  CHECK(run.kinds().empty());
}

namespace {

Audited without_kind(Kind kind, Audited run) {
  std::erase_if(run.report.at("findings").get_ref<Json::array_t&>(),
                [&](const Json& finding) { return finding.at("kind") == name_of(kind); });
  return run;
}

Audited without_kind_for_lack_of(Feature feature, Kind kind, Audited run) {
  return runtime_has(feature) ? run : without_kind(kind, std::move(run));
}

}  // namespace

Audited without_memory_kept_by_events(Audited run) {
  return without_kind_for_lack_of(Feature::light_events, Kind::driver_held, std::move(run));
}

Audited without_refused_unmaps(Audited run) {
  return without_kind_for_lack_of(Feature::early_unmap, Kind::failed_call, std::move(run));
}

Audited without_long_batch(Audited run) {
  return without_kind(Kind::unsynchronised, std::move(run));
}

Json site_of(const Json& finding) {
  for (const Json& frame : finding.at("stack")) {
    if (!frame.value("binding", false) && !frame.value("wrapper", false)) return frame;
  }
  FAIL("no call site in " << finding);
  return {};
}

std::string mark_of(const Json& frame) {
  const std::string file = frame.at("file");
  const std::size_t line = frame.at("line");
  const Words lines = clleak::split(clleak::read_file(file), '\n');
  const std::string mark = file.ends_with(".py") ? "# at: " : "// at: ";
  const std::string text = line >= 1 && line <= lines.size() ? lines[line - 1] : "";
  const std::size_t found = text.find(mark);
  return found != std::string::npos ? text.substr(found + mark.size())
                                    : file + ":" + std::to_string(line);
}

Counts related(const Json& finding, Role role) {
  Counts counts;
  for (const Json& path : finding.at("related")) {
    if (path.at("role") == name_of(role)) counts[site_mark(path)] += path.at("count").get<int>();
  }
  return counts;
}

Counts holds(const Json& finding) {
  Counts counts;
  for (const Json& held : finding.at("holds")) counts[held.at("object")] = held.at("count");
  return counts;
}

}  // namespace test
