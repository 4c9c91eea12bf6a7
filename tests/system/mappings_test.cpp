#include "tests/support/audit.hpp"

using namespace test;

TEST_CASE("a map in every frame with no unmap is an open-mapping") {
  const Way way = EITHER_WAY;
  const Json finding = audit(way, scenario("map_each_frame")).finding(Kind::open_mapping, "buffer");
  CHECK(finding["severity"] == "error");
  CHECK(finding["count"] == 20);
  CHECK(finding["bytes"] == 2000);
  CHECK(site_mark(finding) == "map");
  check_no_findings(audit(way, scenario("map_each_frame fixed")));
}

TEST_CASE("SVM that is freed while mapped is an open-mapping") {
  if (skip_for_lack_of(Feature::svm)) return;
  const Audited run = audit(Way::launcher, scenario("map_svm"));
  CHECK(run.kinds() == Kinds{Kind::open_mapping});
  CHECK(site_mark(run.finding(Kind::open_mapping, "svm")) == "svm map");
  check_no_findings(audit(Way::launcher, scenario("map_svm fixed")));
}

TEST_CASE("while the program runs, only mappings that pile up are a finding", "[layer-alone]") {
  const auto [frames, findings] = GENERATE(table<std::string, std::size_t>({{"15", 0}, {"16", 1}}));
  const Workspace workspace;
  Subprocess process =
      workspace.start(scenario("map_each_frame meet frames=" + frames), {{"OPENCL_LAYERS", LAYER}});
  REQUIRE(process.read_line() == "ready");
  CHECK(workspace.report_on(process.pid()).findings(Kind::open_mapping).size() == findings);
}
