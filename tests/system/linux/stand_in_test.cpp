// Loaders without layers, and the stand-in that starts the layer for them.
#include <random>

#include "common/text/strings.hpp"
#include "tests/support/loader_workspace.hpp"

using namespace test;

namespace {

// The program must get the loader that it gets by itself, and its one leak must be found.
void check_reached(const LoaderWorkspace& workspace, const Words& command,
                   const Words& options = {}, const Environment& environment = {}) {
  const Audited run =
      workspace.audit(Way::launcher, command, options, LoaderWorkspace::with(environment));
  INFO(run.err);
  CHECK(run.out == workspace.run(command, LoaderWorkspace::with(environment)).out);
  CHECK(run.kinds() == Kinds{Kind::leak});
  CHECK(mark_of(run.finding(Kind::leak, "buffer")["stack"][0]) == "user");
  CHECK(run.report["processes"].back()["objects"] == 2);
}

}  // namespace

TEST_CASE("a loader without layers needs no option", "[plain-build][stand-in]") {
  const std::string name = GENERATE("runpath", "opens", "linked_plug_in", "opening_plug_in");
  CAPTURE(name);
  const LoaderWorkspace workspace;
  REQUIRE(workspace.run(workspace.user(name), LoaderWorkspace::with()).out ==
          "loader " + workspace / "own/libOpenCL.so.1\n");
  check_reached(workspace, workspace.user(name));
  check_reached(workspace, Words{"sh", "-c", R"("$0" "$@"; true)"} + workspace.user(name));
  check_no_findings(
      workspace.audit(Way::launcher, workspace.user(name, "fixed"), {}, LoaderWorkspace::with()));
}

TEST_CASE("a vendor's library keeps its other exports", "[plain-build][stand-in]") {
  const LoaderWorkspace workspace;
  const std::string library = workspace.add_loader("rich", "libOpenCL.so.1", "rich/libOpenCL.so.1");
  const Environment path = {{"LD_LIBRARY_PATH", workspace / "rich"}};
  const Words command = workspace.user(GENERATE("eager_extras", "lazy_extras", "opened_extras"));
  REQUIRE_THAT(workspace.run(command, LoaderWorkspace::with(path)).out, Contains("extra 42"));
  for (const Words& options : {Words{}, Words{"preload=1"}, Words{"loader=" + library}})
    check_reached(workspace, command, options, path);
  check_reached(workspace, Words{"env"} + command, {}, path);
}

TEST_CASE("a child with a vendor's library of its own can call its other functions",
          "[plain-build][stand-in]") {
  const LoaderWorkspace workspace;
  std::filesystem::remove(workspace / "own/libOpenCL.so.1");
  workspace.add_loader("own", "libOpenCL.so.1", "rich/libOpenCL.so.1");
  check_reached(workspace, Words{"env"} + workspace.user("lazy_extras"));
}

TEST_CASE("each of the two names leads to its own loader", "[plain-build][stand-in]") {
  const LoaderWorkspace workspace;
  const Environment by_link_name = {{"LOADER", "libOpenCL.so"}};
  check_reached(workspace, workspace.user("opens"), {}, by_link_name);  // the system's
  workspace.add_loader("own", "libOpenCL.so");
  check_reached(workspace, workspace.user("opens"), {}, by_link_name);
}

TEST_CASE("whatever the search path, the program gets its own loader", "[plain-build][stand-in]") {
  const LoaderWorkspace workspace;
  for (const char* folder : {"first", "second", "."}) workspace.add_loader(folder);
  const std::string foreign = workspace.add_loader("foreign");
  std::string content = clleak::read_file(foreign);
  content[4] = 1;  // the class of 32-bit files
  write_file(foreign, content);

  const Words folders = {"first", workspace / "second", "foreign", "missing", "", "$ORIGIN/first"};
  const Words users = {"linked", "runpath", "rpath", "opens", "linked_plug_in", "opening_plug_in"};
  std::mt19937 random(12);
  for (std::size_t round = 0; round < 24; ++round) {
    std::string path;
    for (auto left = random() % 4; left > 0; --left)
      path += folders[random() % folders.size()] + (left > 1 ? ":" : "");
    const std::string& name = users[round % users.size()];
    CAPTURE(name, path);
    check_reached(workspace, workspace.user(name), name == "rpath" ? Words{"preload=1"} : Words{},
                  {{"LD_LIBRARY_PATH", path}});
  }
}

TEST_CASE("over a loader with layers, the stand-in does not start the layer again",
          "[plain-build][stand-in]") {
  const LoaderWorkspace workspace;
  check_reached(workspace, Words{"env"} + workspace.user("linked"));
  check_reached(workspace, workspace.user("linked"), {"preload=1"});
}

TEST_CASE("a program that links a loader with layers gets no stand-in", "[plain-build][stand-in]") {
  const LoaderWorkspace workspace;
  const Result result = workspace.run(Words{CLLEAK} + workspace.user("linked"),
                                      LoaderWorkspace::with({{"LD_DEBUG", "files"}}));
  CHECK_THAT(result.err, Contains("calling init: " LAYER) && !Contains(STAND_IN));
}

TEST_CASE("what hides from the stand-in is named, and --preload reaches it",
          "[plain-build][stand-in]") {
  const auto [name, cause] = GENERATE(
      table<std::string, std::string>({{"rpath", "DT_RPATH gives"},
                                       {"renamed", "libOpenCL-0a1b2c3d.so.1, which has no layers"},
                                       {"vendor", "libVendor.so.1, which has no layers"},
                                       {"renamed_plug_in", "a loader of its own"}}));
  const LoaderWorkspace workspace;
  const Audited run =
      workspace.audit(Way::launcher, workspace.user(name), {}, LoaderWorkspace::with());
  CHECK(run.status == 125);
  CHECK(run.verdict() == "unaudited");
  CHECK_THAT(run.err, Contains(cause) && Contains("--preload"));
  check_reached(workspace, workspace.user(name), {"preload=1"});
}

TEST_CASE("what no option reaches stays unaudited", "[plain-build][stand-in]") {
  const LoaderWorkspace workspace;
  const Audited built_in = workspace.audit(Way::launcher, workspace.user("built_in"), {"preload=1"},
                                           LoaderWorkspace::with());
  CHECK(built_in.verdict() == "unaudited");
  CHECK_THAT(built_in.err, Contains("linked into it"));
  const Environment by_path = LoaderWorkspace::with({{"LOADER", workspace / "own/libOpenCL.so.1"}});
  CHECK(workspace.audit(Way::launcher, workspace.user("opens"), {"preload=1"}, by_path).verdict() ==
        "unaudited");
}

TEST_CASE("programs with a sanitizer run with the stand-in preloaded", "[plain-build][stand-in]") {
  const LoaderWorkspace workspace;
  check_reached(workspace, workspace.user(GENERATE("address", "thread")), {"preload=1"},
                {{"ASAN_OPTIONS", "detect_leaks=0"}});
}

TEST_CASE("the option --loader chooses the library, whatever its name has in it",
          "[plain-build][stand-in]") {
  const LoaderWorkspace workspace;
  const std::string library = workspace.add_loader("it's: here", "vendor.so", "libVendor.so.1");
  const Audited run = workspace.audit(Way::launcher, workspace.user("rpath"),
                                      {"loader=it's: here/vendor.so"}, LoaderWorkspace::with());
  CHECK(run.out == "loader " + library + "\n");
  CHECK(run.totals(Kind::leak) == Counts{{"buffer", 1}});
}

TEST_CASE("a bad --loader is refused before the program starts", "[stand-in]") {
  const auto [file, cause] = GENERATE(table<std::string, std::string>(
      {{"missing.so", "cannot read missing.so: No such file"},
       {SOURCE_DIR "/README.md", "is no OpenCL library"},
       {SOURCE_DIR, "is no OpenCL library"},
       {BUILD_DIR "/tests/fake_driver/libfake_driver.so", "is a driver that needs a loader"},
       {STAND_IN "/libOpenCL.so.1", "is clleak's stand-in"}}));
  const Result result = Workspace().run({CLLEAK, "--loader", file, "echo", "started"});
  CHECK(result.status == 125);
  CHECK(result.out.empty());
  CHECK_THAT(result.err, Contains(cause));
}

TEST_CASE("the stand-in works with no launcher, and only in processes that use OpenCL",
          "[plain-build][stand-in]") {
  const LoaderWorkspace workspace;
  const std::string folder(clleak::trimmed(workspace.run({CLLEAK, "--print-stand-in"}).out));
  const auto run = [&](const Words& command, const Environment& environment) {
    return workspace.run(command, LoaderWorkspace::with(environment));
  };
  CHECK_THAT(run(workspace.user("runpath"), {{"LD_LIBRARY_PATH", folder}}).err,
             Contains("error: leak: 1 buffer"));
  const Environment preloaded = {{"LD_PRELOAD", folder + "/libOpenCL.so.1"}};
  CHECK_THAT(run(workspace.user("rpath"), preloaded).err, Contains("error: leak: 1 buffer"));
  CHECK(run({CLLEAK, "--version"}, preloaded).err.empty());

  const Result lost = run(workspace.user("runpath"),
                          {{"LD_LIBRARY_PATH", folder}, {"CLLEAK_OPTIONS", "loader=gone.so"}});
  CHECK(lost.status == 3);
  CHECK_THAT(lost.err, Contains("not audited") && Contains("gone.so"));
}

TEST_CASE("a function that the loader hides is followed, and one that it lacks fails",
          "[plain-build][stand-in]") {
  const LoaderWorkspace workspace;
  const auto run = [&](const std::string& words) {
    return workspace.audit(Way::launcher, workspace.user("opens", words), {},
                           LoaderWorkspace::with());
  };
  CHECK(site_mark(run("unexported").finding(Kind::leak, "event")) == "unexported");
  const Audited fixed = run("unexported lacking fixed");
  check_no_findings(fixed);
  CHECK_THAT(fixed.out, Contains("errors -59 -59"));
}

TEST_CASE("the stand-in has all that the system's loader exports, and needs only glibc",
          "[plain-build][stand-in]") {
  const Workspace workspace;
  const auto functions = [&](const std::string& library) {
    return workspace.run({"nm", "--dynamic", "--defined-only", "--just-symbols", library}).out;
  };
  const std::string own = functions(STAND_IN "/libOpenCL.so.1");
  const Words wanted = clleak::split(functions(SYSTEM_LOADER), '\n');
  REQUIRE(wanted.size() > 100);
  for (const std::string& symbol : wanted) CHECK_THAT(own, Contains(symbol + "\n"));
  CHECK_THAT(workspace.run({"readelf", "--dynamic", STAND_IN "/libOpenCL.so.1"}).out,
             Contains("soname: [libOpenCL.so.1]") && !Contains("libstdc++") && !Contains("libgcc"));
}

TEST_CASE("clleak.h reaches the layer behind any loader, or says that it cannot",
          "[plain-build][stand-in]") {
  const auto [name, options, alive] =
      GENERATE(table<std::string, Words, std::string>({{"runpath", {}, "1"},
                                                       {"opening_plug_in", {}, "1"},
                                                       {"released_header", {}, "1"},
                                                       {"renamed", {"preload=1"}, "1"},
                                                       {"renamed_plug_in", {"preload=1"}, "1"},
                                                       {"renamed", {}, "0"},
                                                       {"rpath", {}, "0"}}));
  CAPTURE(name, options);
  const LoaderWorkspace workspace;
  const Words command = workspace.user(name, "hooks");
  const Environment environment = LoaderWorkspace::with({{"LD_LIBRARY_PATH", "own"}});
  const Audited run = workspace.audit(Way::launcher, command, options, environment);
  CHECK_THAT(run.out, Contains("alive " + alive));
  CHECK(occurrences(run.err, "cannot reach the layer") == (alive == "0" ? 1 : 0));
  CHECK(workspace.run(command, environment).err.empty());
}

TEST_CASE("clleak.h finds a renamed loader that has layers, and opens no other",
          "[plain-build][stand-in]") {
  const LoaderWorkspace workspace;
  const std::string renamed = workspace / "libOpenCL-9f8e7d6c.so.1";
  std::filesystem::copy_file(SYSTEM_LOADER, renamed);
  REQUIRE(workspace.run({"patchelf", "--set-soname", "libOpenCL-9f8e7d6c.so.1", renamed}).status ==
          0);
  const Audited run = workspace.audit(Way::launcher, workspace.user("opens", "hooks"), {},
                                      LoaderWorkspace::with({{"LOADER", renamed}}));
  CHECK(run.out == "alive 1\n");
}
