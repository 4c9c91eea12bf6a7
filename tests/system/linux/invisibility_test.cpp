#include "tests/support/audit.hpp"

using namespace test;

TEST_CASE("the program sees the same with and without clleak") {
  const Words command =
      GENERATE(scenario("return_codes"), scenario("exceptions"), scenario("descriptors"),
               scenario("no_sigchld"), scenario("stdin_locked_at_exit"),
               stub_scenario("throw_through_the_layer"),
               Words{program("c_host"), library("plugin")}, Words{demo("vector_add")});
  const Way way = EITHER_WAY;
  CAPTURE(command, way);
  const Workspace workspace;
  const Result bare = workspace.run(command);
  REQUIRE(bare.status == 0);
  REQUIRE_FALSE(bare.out.empty());
  const Audited audited = workspace.audit(way, command);
  CHECK(audited.out == bare.out);
  check_clean(audited);
}

TEST_CASE("with no launcher the status changes only if error-exitcode is set") {
  const Workspace workspace;
  const std::string name = GENERATE("three_buffers", "no_context");
  const Result result = workspace.run(scenario(name), {{"OPENCL_LAYERS", LAYER}});
  CHECK(result.status == 0);
  CHECK(occurrences(result.err, "SUMMARY:") == 1);
  CHECK_THAT(result.err, !Contains("clean"));
}

TEST_CASE("the report follows the program's buffered output") {
  const Result result =
      Workspace().run(with_stderr_in_stdout(scenario("no_sigchld")), {{"OPENCL_LAYERS", LAYER}});
  CHECK_THAT(result.out, StartsWith("still in the buffer at exitclleak: "));
}

TEST_CASE("a program that ignores SIGCHLD still gets its status") {
  CHECK(
      audit(EITHER_WAY, Words{"env", "--ignore-signal=CHLD"} + scenario("three_buffers")).status ==
      23);
}
