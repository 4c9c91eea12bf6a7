// Runs programs as a user would, and reads what clleak says.
#pragma once

#include <nlohmann/json.hpp>

#include <map>
#include <string>
#include <vector>

#include "common/platform/signals.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/features.hpp"
#include "tests/support/files.hpp"
#include "tests/support/in_order.hpp"
#include "tests/support/subprocess.hpp"
#include "tools/cli/model/finding.hpp"

template <>
struct Catch::StringMaker<clleak::Kind> {
  static std::string convert(clleak::Kind kind) { return std::string(clleak::name_of(kind)); }
};

namespace test {

using Json = nlohmann::json;
// Tests name these by their enumerators, so that a wrong name does not compile.
using clleak::Kind;
using clleak::Role;
using Kinds = std::vector<Kind>;

enum class Way { launcher, layer };
// Whether the second way is open. On Windows, it needs a loader with layers.
bool can_run_layer_alone();

// A test that uses it runs once each way.
#define EITHER_WAY BOTH_WAYS_IF(test::can_run_layer_alone())
#define BOTH_WAYS_IF(condition) \
  GENERATE(take((condition) ? 2 : 1, values({test::Way::launcher, test::Way::layer})))
// The same for a slow program, which other runtimes run under the launcher only. The scenarios try
// both ways there.
#define EITHER_WAY_ON_OWN_POCL BOTH_WAYS_IF(test::can_run_layer_alone() && test::on_own_pocl())

std::string program(const std::string& name);  // from tests/programs
std::string library(const std::string& name);  // likewise
std::string demo(const std::string& name);
Words scenario(const std::string& words);       // its name and arguments, with spaces between
Words stub_scenario(const std::string& words);  // on the stub driver

// The folder with the .icd file of the runtime under test.
std::string vendors();
// NVIDIA's loader needs the final slash.
inline const std::string fake_vendors = BUILD_DIR "/tests/fake_driver/vendors/";
// Whether that is the PoCL that the build found, and no runtime from CLLEAK_TEST_VENDORS.
bool on_own_pocl();

// The value of that environment variable, or else the usual one.
std::string chosen_by(const char* variable, const std::string& usual);
// CLLEAK_TEST_PYTHON, or Debian's, which Debian's PyOpenCL is for.
std::string python();

// Runs the command on the fake driver, with that script: see tests/fake_driver/script.hpp.
Words on_fake(const std::string& script, const Words& command);

// Added to a script, it gives the fake driver a name under which the layer may ask it freely.
inline const std::string as_pocl = " platform=Portable_Computing_Language";

// A test that uses it runs on the real runtime, and then on the fake driver.
#define ON_EITHER_DRIVER(command) (GENERATE(false, true) ? test::on_fake("", command) : (command))

struct Audited : Result {
  Json report;

  [[nodiscard]] std::string verdict() const { return report.at("verdict"); }
  [[nodiscard]] Kinds kinds() const;  // of each finding, in order
  [[nodiscard]] std::vector<Json> findings(Kind kind) const;
  // Whether it has none of that kind. It fails the test if nothing was audited.
  [[nodiscard]] bool lacks(Kind kind) const;
  // The only finding of that kind and object.
  [[nodiscard]] Json finding(Kind kind, const std::string& object) const;
  // The sum of `count` for each object.
  [[nodiscard]] std::map<std::string, int> totals(Kind kind) const;
};

// A folder to work in, which is also the TMPDIR.
class Workspace : public Scratch {
 public:
  [[nodiscard]] Subprocess start(const Words& command, Environment environment = {},
                                 const std::string& terminal = "") const;
  [[nodiscard]] Result run(const Words& command, const Environment& environment = {}) const;

  // `options` are "key=value". Either way, findings give status 23.
  [[nodiscard]] Audited audit(Way way, const Words& command, const Words& options = {},
                              Environment environment = {}) const;
  [[nodiscard]] Audited with_report(Result result) const;      // from report.json
  [[nodiscard]] Audited report(const Words& arguments) const;  // runs clleak report
  [[nodiscard]] Audited report_on(int pid) const;
  // A thread cannot say that it has entered its wait, so this asks until the ledger has that kind.
  void await_finding(int pid, Kind kind) const;
};

inline Audited audit(Way way, const Words& command, const Words& options = {}) {
  return Workspace().audit(way, command, options);
}

inline Audited run_on_fake(const std::string& script, const std::string& words,
                           const Words& options = {}) {
  return audit(Way::launcher, on_fake(script, scenario(words)), options);
}

// The process is a script's child, so nobody tells clleak its signal.
Words behind_script(const Words& command);

// With stderr in the pipe, reading a line waits for a warning.
Words with_stderr_in_stdout(const Words& command);

// What the layer says at the end of a correct program, if there is no launcher.
inline const std::string clean_end_with_layer_alone =
    on_linux ? "SUMMARY: clleak: clean" : "run: clleak report ";

// On Windows, that is the C runtime's choice.
inline const int status_after_abort = on_linux ? 128 + clleak::signals::abort : 3;

// Of the entry that leads a text report.
std::string first_title(const std::string& text);

void check_clean(const Audited& run);
void check_no_findings(const Audited& run);  // not even a note
// With one message, and before the program has printed anything.
void check_refused(const Result& result, int status, const std::string& cause);

// For a scenario that leaks the event of a command on a buffer. On a runtime where that event keeps
// the buffer alive, this removes the driver-held note that rightly follows.
Audited without_memory_kept_by_events(Audited run);

// For a scenario that tries an unmap again if the runtime refuses it before its map has run. On
// such a runtime, this removes the failed-call note that rightly follows.
Audited without_refused_unmaps(Audited run);

// For a scenario with a long batch. This removes the unsynchronised note that rightly follows.
Audited without_long_batch(Audited run);

// The first frame that is neither a binding nor a wrapper.
Json site_of(const Json& finding);

// What the comment "// at: NAME" on the frame's line names; otherwise its file and line.
std::string mark_of(const Json& frame);
inline std::string site_mark(const Json& finding) { return mark_of(site_of(finding)); }

// Its related stacks of that role, as counts by the mark at their sites.
std::map<std::string, int> related(const Json& finding, Role role);

// Its `holds`, as counts by object.
std::map<std::string, int> holds(const Json& finding);
using Counts = std::map<std::string, int>;

}  // namespace test
