// Sites in libraries, behind libffi, and on lines that several functions share.
#include "tests/support/audit.hpp"

using namespace test;

namespace {

Audited audit_on_fake(const std::string& words, const Words& options = {}) {
  return audit(Way::launcher, on_fake("", scenario(words)), options);
}

// By the mark on the first frame past the library's.
Counts counts_by_users_line(const std::vector<Json>& findings) {
  Counts counts;
  for (const Json& finding : findings) {
    CHECK(site_of(finding)["library"] == true);
    const Json& stack = finding["stack"];
    const auto line = std::find_if(stack.begin(), stack.end(),
                                   [](const Json& frame) { return !frame.contains("library"); });
    counts[mark_of(*line)] += finding["count"].get<int>();
  }
  return counts;
}

}  // namespace

TEST_CASE("a library's leak leads with the user's line, and names the library", "[own-driver]") {
  const Audited run = audit_on_fake("library_leaks");
  CHECK(counts_by_users_line(run.findings(Kind::leak)) == Counts{{"thrice", 3}, {"once", 1}});
  CHECK(occurrences(run.err, ", inside libchain_library" + library_suffix + "\n") >= 2);
  CHECK_THAT(run.err,
             Contains("through library_buffer at libchain_library" + library_suffix + "+") &&
                 Contains("call that library's clean-up") && !Contains("not yours"));
  CHECK(run.report["processes"].back()["peak"]["paths"].size() == 3);
}

TEST_CASE("a rule on the library's frames still accepts its leaks", "[own-driver]") {
  const Workspace workspace;
  write_file(workspace / "rules", "leak:clCreateBuffer < ^library_buffer$ < library_leaks\n");
  check_no_findings(workspace.audit(Way::launcher, on_fake("", scenario("library_leaks")),
                                    {"suppressions=rules"}));
}

TEST_CASE("saved and merged reports keep the user's lines", "[own-driver]") {
  const Workspace workspace;
  for (const char* file : {"--json=one.json", "--json=two.json"})
    REQUIRE(workspace.run(on_fake("", Words{CLLEAK, file} + scenario("library_leaks"))).status ==
            23);
  CHECK(counts_by_users_line(workspace.report({"one.json", "two.json"}).findings(Kind::leak)) ==
        Counts{{"thrice", 6}, {"once", 2}});
  CHECK(
      counts_by_users_line(workspace.report({"one.json", "--wrapper=none"}).findings(Kind::leak)) ==
      Counts{{"thrice", 3}, {"once", 1}});
}

TEST_CASE("what one library call hoards for several lines is growth", "[own-driver]") {
  CHECK(counts_by_users_line(audit_on_fake("library_hoards passes=120").findings(Kind::growth)) ==
        Counts{{"left", 120}, {"right", 120}});
  CHECK(audit_on_fake("library_hoards passes=60").lacks(Kind::growth));
}

TEST_CASE("a header under /usr/include is a library too", "[own-driver]") {
  const Audited run = audit_on_fake("header_leaks");
  const std::string drive = on_linux ? "" : "Z:";
  CHECK(counts_by_users_line(run.findings(Kind::leak)) == Counts{{"caller", 1}});
  CHECK_THAT(run.err,
             Contains(", inside imaging\n") && Contains("through header_buffer at " + drive +
                                                        "/usr/include/imaging/buffer.hpp:2"));
}

TEST_CASE("libffi is a binding, and a line that takes any function to it is a wrapper",
          "[own-driver][linux]") {
  CHECK(site_mark(audit_on_fake("through_libffi").finding(Kind::leak, "buffer")) == "caller");
  CHECK(site_mark(audit_on_fake("through_libffi alone").finding(Kind::leak, "buffer")) ==
        "trampoline");
}

TEST_CASE("functions that share a line are different frames, unlike a template's copies",
          "[own-driver]") {
  const Audited run = audit_on_fake("macro_callers");
  CHECK(run.finding(Kind::leak, "buffer")["parts"].size() == 3);
  CHECK_THAT(run.err, Contains("1x first_stage at") && Contains("1x second_stage at") &&
                          Contains("1x third_stage at"));
  CHECK(audit_on_fake("template_leaks").finding(Kind::leak, "buffer")["count"] == 2);
}

TEST_CASE("a lambda that calls another is no recursion", "[own-driver]") {
  const Audited run = audit_on_fake("lambda_calls_lambda");
  const Json stack = run.finding(Kind::leak, "buffer")["stack"];
  CHECK(mark_of(stack.at(1)) == "inner");
  CHECK(mark_of(stack.at(2)) == "outer");
  CHECK_THAT(run.err, !Contains("(recursive)"));
}
