// The life of SVM: what still uses it when it is freed, and frees that never happen.
#include "tests/support/audit.hpp"

using namespace test;

namespace {

// The fake driver never touches the memory, so an early free cannot crash it.
Audited run_svm(const std::string& words, const std::string& script = "pace=100") {
  return without_long_batch(audit(Way::launcher, on_fake(script, scenario(words))));
}

Json only_early_free(const Audited& run, const std::string& severity,
                     const std::string& mark = "free") {
  INFO(run.err);
  CHECK(run.kinds() == Kinds{Kind::freed_in_use});
  Json finding = run.finding(Kind::freed_in_use, "svm");
  CHECK(finding["severity"] == severity);
  CHECK(site_mark(finding) == mark);
  return finding;
}

}  // namespace

TEST_CASE("a long batch does not hide a free with no wait, and is no gap") {
  const std::string words = std::string("free_among_long_batches ") +
                            GENERATE("before=20000", "after=20000", "after=20000 out-of-order",
                                     "before=70000 out-of-order");
  CAPTURE(words);
  only_early_free(run_svm(words), "warning");
  check_no_findings(run_svm(words + " events"));
  check_no_findings(run_svm(words + " finish"));
}

TEST_CASE("a free is a gap if the layer has lost track of the waits before it") {
  const std::string words = "free_among_long_batches after=70000 out-of-order";
  const Audited run = run_svm(words);
  CHECK(run.verdict() == "incomplete");
  CHECK_THAT(run.report["gaps"].at(0), Contains("1 free went unchecked"));
  check_no_findings(run_svm(words + " finish"));
}

TEST_CASE("one unwaited command among many that use an allocation is found, however quick") {
  // Its many events are a growth as well.
  const std::string words = "free_after_many_users out-of-order";
  const Json finding = run_svm(words, "pace=100" + as_pocl).finding(Kind::freed_in_use, "svm");
  CHECK(site_mark(finding) == "free");
  CHECK(related(finding, Role::enqueued) == Counts{{"use", 1}});
  const Audited fixed = run_svm(words + " fixed", "pace=100" + as_pocl);
  CHECK(fixed.lacks(Kind::freed_in_use));
  CHECK(fixed.report["gaps"].empty());
}

TEST_CASE("SVM is in use while a command uses a buffer that lies over it") {
  const auto [words, script, severity, user] =
      GENERATE(table<std::string, std::string, std::string, std::string>({
          {"gate", "", "error", "kernel"},
          {"", "", "error", "kernel"},
          {"", "pace=100", "warning", "kernel"},
          {"gate released", "", "error", "kernel"},
          {"gate sub-buffer", "", "error", "fill buffer"},
      }));
  CAPTURE(words, script);
  const Json finding = only_early_free(run_svm("free_under_buffer " + words, script), severity);
  CHECK(related(finding, Role::created) == Counts{{"allocation", 1}});
  CHECK(related(finding, Role::enqueued) == Counts{{user, 1}});
  check_no_findings(run_svm("free_under_buffer fixed " + words, script));
}

TEST_CASE("a buffer over SVM adds nothing to the peak") {
  const Audited run = run_svm("free_under_buffer fixed");
  CHECK(run.report["processes"].at(0).at("peak").at("bytes") == (1 << 20) + 1024);
}

TEST_CASE("clSVMFreeWithPropertiesKHR does not wait") {
  only_early_free(run_svm("free_with_properties", ""), "error", "free with properties");
  check_no_findings(run_svm("free_with_properties fixed", ""));
}

TEST_CASE("an enqueued free that a user event aborts has freed nothing") {
  const std::string words = std::string("enqueue_free_behind_gate ") + GENERATE("", "indirectly");
  CAPTURE(words);
  const Audited run = run_svm(words + " cancelled", "");
  const Json leak = run.finding(Kind::leak, "svm");
  CHECK(site_mark(leak) == "allocation");
  CHECK(leak["count"] == 1);
  CHECK(leak["bytes"] == 1 << 20);
  check_no_findings(run_svm(words + " cancelled then-free", ""));

  check_no_findings(run_svm(words, ""));
  const Audited twice =
      audit(Way::launcher, on_fake("", scenario(words + " then-free")), {"on-misuse=block"});
  CHECK(site_mark(twice.finding(Kind::over_release, "svm")) == "free");
}

TEST_CASE("a rectangular SVM copy has the size and the source that its arguments give") {
  const Json growth = run_svm("copy_svm_rectangle copies=20000").finding(Kind::growth, "event");
  CHECK(growth["figures"].at("transfer_bytes") == 20000 * 16);
  CHECK(run_svm("copy_svm_rectangle at=43").finding(Kind::host_memory, "svm")["bytes"] == 16);
  check_no_findings(run_svm("copy_svm_rectangle at=44"));
}

TEST_CASE(
    "a launch with a pointer into freed memory is an error, unless host memory may be there") {
  const auto [words, script, option, severity] =
      GENERATE(table<std::string, std::string, std::string, std::string>({
          {"", "", "quarantine=0", "error"},
          {"offset=1048575", "", "quarantine=0", "error"},
          {"after", "", "quarantine=0", "error"},
          {"after", "system_svm=1", "quarantine=0", "error"},
          {"", "system_svm=1", "quarantine=0", "note"},
          {"", "system_svm=1", "quarantine=1", "error"},
      }));
  CAPTURE(words, script, option);
  const Audited run = audit(
      Way::launcher, on_fake(script, scenario("launch_with_freed_pointer " + words)), {option});
  CHECK(run.kinds() == Kinds{Kind::use_after_release});
  const Json finding = run.finding(Kind::use_after_release, "svm");
  CHECK(finding["severity"] == severity);
  CHECK(site_mark(finding) == "stale launch");
  CHECK(finding["figures"]["index"] == 2);
  CHECK(related(finding, Role::created) == Counts{{"allocation", 1}});
  CHECK(related(finding, Role::released) == Counts{{"free", 1}});
}

TEST_CASE("a pointer that is live, or past the freed memory, is no use after a free") {
  check_no_findings(
      run_svm(std::string("launch_with_freed_pointer ") +
              GENERATE("fixed", "reused", "reused offset=1048576", "offset=1048576")));
}

TEST_CASE("the quarantine proves any use of freed memory") {
  const Audited run =
      audit(Way::launcher, on_fake("", scenario("use_freed_memory")), {"quarantine=1"});
  CHECK(run.status == 23);
  CHECK(site_mark(run.finding(Kind::use_after_release, "svm")) == "use");
  CHECK(site_mark(run.finding(Kind::over_release, "svm")) == "second free");
}

TEST_CASE("a free of an interior pointer, or in another context, is a bad call") {
  const auto [words, reason, mark] = GENERATE(table<std::string, std::string, std::string>({
      {"interior", "interior-pointer", "wrong"},
      {"", "other-context", "wrong"},
      {"interior enqueued", "interior-pointer", "wrong enqueued"},
      {"enqueued", "other-context", "wrong enqueued"},
  }));
  CAPTURE(words);
  const Audited run =
      audit(Way::launcher, on_fake("", scenario("free_wrongly " + words)), {"on-misuse=block"});
  CHECK(run.status == 23);
  CHECK(run.kinds() == Kinds{Kind::wrong_type});
  const Json finding = run.finding(Kind::wrong_type, "svm");
  CHECK(finding["reason"] == reason);
  CHECK(site_mark(finding) == mark);
  CHECK(related(finding, Role::created) == Counts{{"allocation", 1}});
}
