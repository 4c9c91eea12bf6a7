// --quarantine proves each use of a stale handle, and changes nothing else.
#include "tests/support/audit.hpp"

using namespace test;

namespace {

Audited quarantined(const Words& command, Way way = Way::launcher) {
  return audit(way, command, {"quarantine=1"});
}

// What must be the same with the option and without.
Json outcome_of(const Audited& run) {
  Json outcome = {run.status, run.verdict(), run.report["processes"].back()["peak"]["bytes"]};
  for (const Json& finding : run.report["findings"])
    outcome.push_back({finding["kind"], finding["object"], finding["count"], finding["bytes"]});
  return outcome;
}

// From the fake driver's tally.
std::uint64_t drivers_peak(const Audited& run) { return Json::parse(run.out).at("peak_bytes"); }

}  // namespace

TEST_CASE("each use of a stale handle is proven, and the program lives") {
  const auto [words, kind, object, mark] =
      GENERATE(table<std::string, Kind, std::string, std::string>({
          {"use_stale_buffer", Kind::use_after_release, "buffer", "stale fill"},
          {"use_stale_buffer later=4000", Kind::use_after_release, "buffer", "stale fill"},
          {"use_stale_buffer argument", Kind::use_after_release, "buffer", "stale argument"},
          {"use_stale_buffer release", Kind::over_release, "buffer", "stale release"},
          {"use_stale_event", Kind::use_after_release, "event", "stale wait"},
          {"use_stale_queue", Kind::use_after_release, "queue", "stale queue"},
      }));
  CAPTURE(words);
  const Audited run = quarantined(scenario(words), EITHER_WAY_ON_OWN_POCL);
  CHECK(run.status == 23);
  CHECK(run.kinds() == Kinds{kind});
  CHECK(run.report["gaps"].empty());
  const Json finding = run.finding(kind, object);
  CHECK(site_mark(finding) == mark);
  CHECK(finding["figures"]["calls"] == 2);
  CHECK_THAT(run.err, !Contains("run again with --quarantine"));
}

TEST_CASE("a bad call at a reused address suggests the quarantine", "[own-driver][layer-alone]") {
  const auto advice_for = [](const std::string& words) {
    return audit(Way::layer, stub_scenario(words)).err;
  };
  CHECK_THAT(advice_for("finalizer_releases_again"), Contains("run again with --quarantine"));
  CHECK_THAT(advice_for("finalizer_releases_again fresh"), !Contains("--quarantine"));
}

TEST_CASE("a handle that is not stale is clean under the quarantine") {
  check_no_findings(
      quarantined(scenario(GENERATE("use_stale_buffer fixed", "use_stale_event fixed"))));
}

TEST_CASE("reference counts and a second build are as without the quarantine") {
  const Audited without = audit(Way::launcher, scenario("watch_lifetimes"));
  const Audited with = quarantined(scenario("watch_lifetimes"));
  CHECK(occurrences(with.out, "\n") == 3);
  CHECK(with.out == without.out);
  CHECK(outcome_of(with) == outcome_of(without));
}

TEST_CASE("a destructor callback of the program's is not put off", "[own-driver]") {
  check_no_findings(quarantined(on_fake(GENERATE("", "keeps=used"), scenario("await_destructor"))));
}

TEST_CASE("the quarantine keeps to its size", "[own-driver]") {
  const auto peak_of = [](const std::string& script, const std::string& words) {
    return drivers_peak(
               quarantined(on_fake("tally=1 " + script, scenario("release_in_a_loop " + words)))) >>
           20;
  };
  CHECK(peak_of("", "times=1000") == 256);
  CHECK(peak_of("", "times=10000 kib=1") == 4);
  CHECK(peak_of("", "times=3 kib=300000") == 292);
  CHECK(peak_of("memory=104857600", "") == 25);
  // It makes room before a large request, and does not wait for that to fail.
  CHECK(peak_of("memory=104857600", "last-mib=70") == 70);
}

TEST_CASE("the quarantine causes no lack of memory, and no other finding", "[own-driver]") {
  const auto [script, words] = GENERATE(table<std::string, std::string>({
      {"memory=104857600 taken=94371840", ""},
      {"memory=104857600 taken=94371840 full_is_host=1", ""},
      {"memory=104857600", "last-mib=99"},
      {"contexts=2", "contexts times=20"},
      {"device=cpu", "times=4000 kib=64"},
      {"contexts=2 is_exclusive=1", "contexts times=20"},
      {"", "killed"},
  }));
  CAPTURE(script, words);
  const Words command = on_fake(script, scenario("release_in_a_loop " + words));
  const Audited with = quarantined(command);
  CHECK(with.lacks(Kind::out_of_memory));
  CHECK(outcome_of(with) == outcome_of(audit(Way::launcher, command)));
}

TEST_CASE("the quarantine neither makes nor hides a backlog", "[own-driver]") {
  const Words loop = scenario("release_each_temporary");
  check_clean(quarantined(on_fake("release_waits=memory", loop)));
  CHECK(quarantined(on_fake("", loop)).findings(Kind::backlog).size() == 1);
}

TEST_CASE("a kept handle that a driver returns, or a number that equals one, is no fault",
          "[own-driver]") {
  check_no_findings(quarantined(on_fake("", scenario("unknown_function_reuses_address fixed"))));
  check_no_findings(quarantined(scenario("number_like_a_dead_handle argument-info")));
}

TEST_CASE("a crash in a release that was put off names the quarantine", "[own-driver]") {
  const Words command = on_fake("aborts=clReleaseProgram", scenario("die_in_call"));
  CHECK_THAT(quarantined(command).err,
             Contains("died of SIGABRT in a release that --quarantine had put off"));
  CHECK_THAT(audit(Way::launcher, command).err, !Contains("had put off"));
}

TEST_CASE("threads share the quarantine", "[threads][own-driver]") {
  check_no_findings(
      quarantined(on_fake("", scenario("release_in_a_loop threads=3 times=3000 kib=1"))));
}
