#include <filesystem>

#include "common/text/strings.hpp"
#include "tests/support/audit.hpp"

using namespace test;
namespace fs = std::filesystem;

namespace {

// Installed in one place, then moved to another.
struct MovedPrefix : Workspace {
  MovedPrefix() {
    REQUIRE(run({CMAKE, "--install", BUILD_DIR, "--prefix", *this / "first"}).status == 0);
    fs::rename(*this / "first", *this / "moved here");
    layer = clleak::trimmed(run({executable, "--print-layer"}).out);
  }

  std::string executable = *this / "moved here/bin/clleak";
  std::string layer;
};

}  // namespace

TEST_CASE("an installed prefix works wherever it is moved") {
  const MovedPrefix prefix;
  CHECK_THAT(prefix.layer, StartsWith(prefix / "moved here/"));

  fs::create_symlink(prefix.executable, prefix / "link");
  CHECK(prefix.run(Words{"./link"} + scenario("three_buffers")).status == 23);
  CHECK_THAT(prefix.run(scenario("three_buffers"), {{"OPENCL_LAYERS", prefix.layer}}).err,
             Contains("3 buffers"));

  fs::remove(prefix.layer);
  const Result result = prefix.run({prefix.executable, "true"});
  CHECK(result.status == 125);
  CHECK_THAT(result.err, Contains("cannot find the layer at " + prefix.layer));
}

TEST_CASE("a layer with no executable says where its ledger is", "[needs-layers]") {
  const MovedPrefix prefix;
  fs::remove(prefix.executable);
  const Result result = prefix.run(scenario("three_buffers"), {{"OPENCL_LAYERS", prefix.layer}});
  CHECK(result.status == 0);
  CHECK(occurrences(result.err, "\n") == 1);
  REQUIRE(prefix.ledgers().size() == 1);
  const std::string ledger = prefix.ledgers().front();
  CHECK_THAT(result.err, Contains(ledger));
  CHECK_THAT(prefix.run({CLLEAK, "report", ledger}).err, Contains("error: leak: 3 buffers"));
}

TEST_CASE("the .deb and the tarball find the demo's leak, and have the manual",
          "[plain-build][packaging]") {
  const Workspace workspace;
  const Result built = workspace.run(
      {CPACK, "--config", std::string(BUILD_DIR) + "/CPackConfig.cmake", "-B", workspace.path()});
  INFO(built.out << built.err);
  REQUIRE(
      workspace
          .run(
              {"sh", "-c",
               "dpkg-deb -x *.deb deb && mkdir tar && tar xf *.tar.gz -C tar --strip-components=1"})
          .status == 0);
  CHECK_THAT(workspace.run({"sh", "-c", "dpkg-deb -f *.deb Depends"}).out,
             Contains("libdw1") && Contains("libunwind8"));
  for (const std::string prefix : {"deb/usr", "tar"}) {
    CHECK_THAT(workspace.run({prefix + "/bin/clleak", demo("lost_across_functions")}).err,
               Contains("error: leak: 510 buffers"));
    CHECK_THAT(clleak::read_file(workspace / prefix + "/share/man/man1/clleak.1"),
               Contains(R"(\-\-gen\-suppressions FILE)"));
  }

  // The tarball takes nothing from the system but glibc and libgcc_s.
  const Result needs = workspace.run(
      {"sh", "-c",
       R"(ldd tar/bin/clleak tar/lib*/clleak/*.so tar/lib*/clleak/*/*.so* | grep '=>')"});
  REQUIRE_THAT(needs.out, Contains("libclleak_dw") && Contains("libclleak_unwind"));
  for (const std::string& line : clleak::split(needs.out, '\n')) {
    CHECK_THAT(line, Contains("/bundled/") || Contains("libc.so") || Contains("libm.so") ||
                         Contains("libgcc_s.so"));
  }

  // A tarball that is built on Debian 12 or earlier runs on Ubuntu 22.04.
  if (__GLIBC_PREREQ(2, 37) == 0) {
    const Result versions = workspace.run(
        {"sh", "-c", "objdump -T tar/bin/clleak tar/lib*/clleak/*.so tar/lib*/clleak/*/*.so*"});
    CHECK_THAT(versions.out, Contains("GLIBC_2.") && !Contains("GLIBC_2.36"));
  }
}

TEST_CASE("bash completes options, their values and the commands") {
  const auto [words, expected] =
      GENERATE(table<std::string, std::string>({{"--gen", "--gen-suppressions"},
                                                {"--fail-on n", "note never"},
                                                {"-q --on-misuse = b", "block"},
                                                {"--leaks all --sar", "--sarif"},
                                                {"docto", "doctor"},
                                                {"explain driver-", "driver-growth driver-held"},
                                                {"report --ht", "--html"},
                                                {"app --js", ""}}));
  const std::string script =
      "source \"$0\"; COMP_WORDS=(clleak " + words +
      R"(); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _clleak; echo -n "${COMPREPLY[*]}")";
  CHECK(
      Workspace().run({"bash", "-c", script, std::string(BUILD_DIR) + "/tools/clleak.bash"}).out ==
      expected);
}
