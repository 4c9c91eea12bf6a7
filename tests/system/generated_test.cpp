// Generated programs, which mix the features: see tests/generator. CLLEAK_TEST_ROUNDS is the number
// of seeds for the fake driver, and the other tests take their share of it.
#include <algorithm>
#include <set>
#include <sstream>

#include "common/text/strings.hpp"
#include "tests/support/audit.hpp"

using namespace test;

namespace {

const std::string generated_program =
    BUILD_DIR "/tests/generator/generated_program" + executable_suffix;

// One launcher audits this many seeds, each in a process of its own.
constexpr int seeds_in_a_run = 50;

int generated_seeds() {
  const std::string chosen = clleak::environment_variable("CLLEAK_TEST_ROUNDS");
  if (!chosen.empty()) return std::stoi(chosen);
#ifdef PRODUCT_IS_SANITIZED
  return 60;
#else
  return 150;
#endif
}

struct Generated {
  std::string drivers;  // the folder with the .icd file
  Words choices;
  std::string option = "quarantine=0";

  [[nodiscard]] Words command(const std::string& seeds) const {
    return Words{generated_program, "seeds=" + seeds} + choices;
  }

  [[nodiscard]] std::string how_to_repeat(const std::string& seeds) const {
    std::string line =
        "repeat with: OCL_ICD_VENDORS=" + drivers + " " CLLEAK " --on-misuse=block --" + option;
    for (const std::string& word : command(seeds)) line += " " + word;
    return line;
  }
};

// These notes describe the driver, or its pace, and are no fault of the program's.
bool is_about_the_driver(const Json& finding) {
  return std::ranges::any_of(Kinds{Kind::unsynchronised, Kind::driver_growth, Kind::driver_held},
                             [&](Kind kind) { return finding.at("kind") == name_of(kind); });
}

// For each pid, what clleak says in the generator's words: the peak, and then any findings.
std::map<std::string, std::string> answers_in(const Json& report) {
  std::map<std::string, std::string> answers;
  const Json& processes = report.at("processes");
  for (const Json& process : processes) {
    answers[process.at("pid").dump()] =
        std::to_string(process.value("peak", Json::object()).value("bytes", 0));
  }
  for (const Json& finding : report.at("findings")) {
    if (is_about_the_driver(finding)) continue;
    const std::string words = " " + finding.at("kind").get<std::string>() + " " +
                              finding.value("object", "") + " " + site_mark(finding);
    for (const std::size_t process : finding.at("processes"))
      answers[processes.at(process).at("pid").dump()] += words;
  }
  return answers;
}

// Returns the names of the faults that were injected.
std::set<std::string> check_seeds(const Generated& generated, int count) {
  std::set<std::string> injected;
  for (int first = 1; first <= count; first += seeds_in_a_run) {
    const int last = std::min(count, first + seeds_in_a_run - 1);
    const std::string seeds = std::to_string(first) + "-" + std::to_string(last);
    const Audited run = Workspace().audit(Way::launcher, generated.command(seeds),
                                          {"on-misuse=block", "error-exitcode=0", generated.option},
                                          {{"OCL_ICD_VENDORS", generated.drivers}});
    const auto found = answers_in(run.report);
    const Words lines = clleak::split(run.out, '\n');
    for (const std::string& line : lines) {
      std::istringstream words(line);
      std::string seed;
      std::string pid;
      std::string expected;
      std::getline(words >> seed >> pid >> std::ws, expected);
      INFO("seed " << seed << "; " << generated.how_to_repeat(seed));
      CHECK(found.at(pid) == expected);
      if (expected.find(' ') != std::string::npos)
        injected.insert(expected.substr(expected.rfind(' ') + 1));
    }
    INFO(generated.how_to_repeat(seeds) << "\n" << (run.status != 0 ? run.err : ""));
    CHECK(run.status == 0);
    CHECK(std::ssize(lines) == last - first + 1);
    CHECK(run.report.at("gaps") == Json::array());
    CHECK(run.report.at("complete") == true);
    if (injected.empty()) CHECK(run.verdict() == "clean");
    for (const Json& process : run.report.at("processes"))
      CHECK(
          std::ranges::is_sorted(process.value("/history/calls"_json_pointer, std::vector<int>())));
  }
  return injected;
}

std::size_t number_of_faults() {
  return clleak::split(Workspace().run({generated_program, "faults"}).out, '\n').size();
}

}  // namespace

TEST_CASE("generated programs are clean on the fake driver, with the exact peak", "[own-driver]") {
  check_seeds({fake_vendors, {}}, generated_seeds());
}

TEST_CASE("exactly the fault of a generated program is found, on the fake driver", "[own-driver]") {
  // Two faults need a real driver.
  CHECK(check_seeds({fake_vendors, {"fault=any"}}, generated_seeds()).size() + 2 >=
        number_of_faults());
}

TEST_CASE("generated programs with threads are clean, or have exactly their fault",
          "[own-driver][threads]") {
  const Words choices = GENERATE(Words{"threads"}, Words{"threads", "fault=any"});
  check_seeds({fake_vendors, choices}, generated_seeds() / 3);
}

TEST_CASE("the quarantine changes no generated program's findings or peak",
          "[own-driver][threads]") {
  const Words choices = GENERATE(Words{"fault=any"}, Words{"threads"});
  check_seeds({fake_vendors, choices, "quarantine=1"}, generated_seeds() / 3);
}

TEST_CASE("sampling the heap changes no correct generated program's findings or peak",
          "[plain-build][linux]") {
  check_seeds({fake_vendors, GENERATE(Words{}, Words{"threads"}), "heap=1"}, generated_seeds() / 3);
  check_seeds({vendors(), {}, "heap=1"}, generated_seeds() / 50);
}

TEST_CASE("generated programs are clean on the runtime, with the exact peak") {
  check_seeds({vendors(), {}}, generated_seeds() / 30);
}

TEST_CASE("exactly the fault of a generated program is found, on the runtime") {
  CHECK_FALSE(check_seeds({vendors(), {"fault=any"}}, generated_seeds() / 10).empty());
}
