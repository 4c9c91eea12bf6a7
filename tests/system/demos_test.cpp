#include "tests/support/audit.hpp"

using namespace test;

namespace {
const Words held_loop = {demo("flush_only"), "--hold-device", "--kernels", "12000"};

void check_fixed_loop(const Words& fix) {
  const Audited run = audit(EITHER_WAY_ON_OWN_POCL, held_loop + fix);
  check_clean(run);
  CHECK(run.report["processes"][0]["commands"] > 12'000);
}

}  // namespace

TEST_CASE("demo: the extra retain is one leak that holds the rest") {
  const Audited run = audit(EITHER_WAY_ON_OWN_POCL, {demo("extra_retain")});
  CHECK(run.report["findings"].size() == 1);
  const Json leak = run.finding(Kind::leak, "kernel");
  CHECK_THAT(site_of(leak)["source"], Contains("clCreateKernel"));
  CHECK(holds(leak) == Counts{{"context", 1}, {"program", 1}});
  CHECK_THAT(leak["advice"], Contains("clRetainKernel"));
  CHECK(leak["related"][1]["role"] == "suspect");
  CHECK_THAT(site_of(leak["related"][1])["source"], Contains("cl::Kernel(created, retain)"));
}

TEST_CASE("demo: the recursive FFT is one leak on one path") {
  const Audited run = audit(EITHER_WAY_ON_OWN_POCL, {demo("lost_across_functions")});
  CHECK(run.out == "the loudest frequency is 5\n");
  CHECK(run.report["findings"].size() == 1);
  const Json leak = run.finding(Kind::leak, "buffer");
  CHECK(leak["count"] == 510);
  CHECK(leak["bytes"] == 8 * 256 * 8);
  CHECK(leak["related"][0]["count"] == 510);
  CHECK(leak["related"][1]["role"] == "suspect");
  CHECK(leak["related"][1]["call"] == "clCreateBuffer");
  CHECK(site_of(leak)["function"] == "Fft::transform");
  CHECK(site_of(leak).value("recursive", false));
}

TEST_CASE("demo: the flush-only loop is a backlog and no leak") {
  const Audited run = audit(EITHER_WAY_ON_OWN_POCL, held_loop);
  CHECK(run.status == 23);
  CHECK(run.report["findings"].size() == 1);
  const Json backlog = run.finding(Kind::backlog, "queue");
  CHECK(backlog["count"] > 12'000);
  CHECK(backlog["kernels"] == Words{"random_walk"});
  CHECK_THAT(site_of(backlog)["source"], Contains("enqueueNDRangeKernel"));
}

TEST_CASE("demo: the flush-only loop is clean with a finish every 1,000") {
  check_fixed_loop({"--finish-every", "1000"});
}

TEST_CASE("demo: the flush-only loop is clean with callbacks", "[callbacks]") {
  check_fixed_loop({"--callbacks"});
}

TEST_CASE("demo: the vector add is clean") {
  const Audited run = audit(EITHER_WAY_ON_OWN_POCL, {demo("vector_add")});
  CHECK(run.out == "1023 + 1023 = 2046\n");
  check_clean(run);
}

TEST_CASE("demo: allocating in the loop is clean", "[many-launches]") {
  const Audited run = audit(EITHER_WAY_ON_OWN_POCL, {demo("allocate_in_loop")});
  CHECK(run.out == "the seventh Fibonacci number is 13\n");
  check_clean(run);
}

TEST_CASE("demo: allocating in the loop is churn", "[many-launches]") {
  const Audited run = audit(Way::launcher, {demo("allocate_in_loop")});
  const Json churn = run.finding(Kind::churn, "buffer");
  CHECK(churn["count"] == 70'000);
  CHECK(churn["figures"]["peak"] == 7);
  CHECK_THAT(site_of(churn)["source"], Contains("cl::Buffer(context"));
  CHECK_THAT(churn["advice"], Contains("Hoist"));
}
