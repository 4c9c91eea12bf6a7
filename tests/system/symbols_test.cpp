#include <filesystem>

#include "common/platform/files.hpp"
#include "tests/support/audit.hpp"

using namespace test;
namespace fs = std::filesystem;

namespace {

void check_full_stack(const Audited& run) {
  const Json stack = run.finding(Kind::leak, "buffer")["stack"];
  INFO(run.err);
  REQUIRE(stack.size() == 3);
  CHECK(stack[0]["function"] == "gpu::Pool::grow");
  CHECK(stack[0].value("inlined", false));
  CHECK(mark_of(stack[0]) == "grow");
  CHECK(stack[1]["function"] == "gpu::reserve");
  CHECK(mark_of(stack[1]) == "reserve");
  CHECK(stack[2]["function"] == "main");
  CHECK(mark_of(stack[2]) == "main");
}

void objcopy(const Workspace& workspace, const Words& arguments) {
  REQUIRE(workspace.run(Words{"objcopy"} + arguments).status == 0);
}

// Leaves a stripped "app", and its debug file somewhere under "symbols" with a name that tells
// nothing.
void strip(const Workspace& workspace, const std::string& file) {
  fs::create_directories(workspace / "symbols/deep");
  objcopy(workspace, {"--only-keep-debug", file, "symbols/deep/blob"});
  objcopy(workspace, {"--strip-all", file, "app"});
  fs::copy_file(workspace / "app", workspace / "symbols/app");
  fs::copy_file(program("inlined_O0"), workspace / "symbols/app.debug");
  write_file(workspace / "symbols/notes.txt", "no ELF file");
}

Audited show_with_symbols(const Workspace& workspace) {
  return workspace.report({"saved.json", "--debug-dir=symbols"});
}

}  // namespace

TEST_CASE("stacks have function, file and line, with inlined frames") {
  const std::string build =
      GENERATE(take(on_linux ? 6 : 4, values({"O0", "O2", "g1", "dwarf4", "split", "no_pie"})));
  CAPTURE(build);
  check_full_stack(audit(Way::launcher, {program("inlined_" + build)}));
}

TEST_CASE("debug information with no address index works, as Clang leaves it", "[linux]") {
  const Workspace workspace;
  objcopy(workspace, {"--remove-section=.debug_aranges", program("inlined_O2"), "app"});
  check_full_stack(workspace.audit(Way::launcher, {"./app"}));
}

TEST_CASE("a separate, compressed debug file is found", "[linux]") {
  const Workspace workspace;
  objcopy(workspace,
          {"--only-keep-debug", "--compress-debug-sections", program("inlined_O2"), "app.debug"});
  objcopy(workspace,
          {"--strip-all", "--add-gnu-debuglink=app.debug", program("inlined_O2"), "app"});
  check_full_stack(workspace.audit(EITHER_WAY, {"./app"}));
}

TEST_CASE("with only a symbol table, frames have functions", "[linux]") {
  const Workspace workspace;
  objcopy(workspace, {"--strip-debug", program("inlined_O2"), "app"});
  const Json site =
      site_of(workspace.audit(Way::launcher, {"./app"}).finding(Kind::leak, "buffer"));
  CHECK(site["function"] == "gpu::reserve");
  CHECK(site["line"] == 0);
}

TEST_CASE("stripped code gets module+offset and the kernel's name", "[linux]") {
  const Workspace workspace;
  objcopy(workspace, {"--strip-all", program("inlined_O2"), "app"});
  const Audited run = workspace.audit(Way::launcher, {"./app"});
  CHECK(run.finding(Kind::leak, "kernel")["kernels"] == Words{"blur"});

  const Json site = site_of(run.finding(Kind::leak, "buffer"));
  const std::string offset = site["offset"];
  CHECK(site["function"] == Json(""));
  CHECK_THAT(run.err, Contains("where   app+" + offset) && Contains("for kernel blur"));
  const Json with_symbols =
      site_of(audit(Way::launcher, {program("inlined_O2")}).finding(Kind::leak, "buffer"));
  CHECK_THAT(workspace.run({"addr2line", "-e", program("inlined_O2"), offset}).out,
             Contains("inlined.cpp:" + with_symbols["line"].dump()));
}

TEST_CASE("a program that was rebuilt before the report gets no wrong lines", "[linux]") {
  const Workspace workspace;
  fs::copy_file(program("inlined_O2"), workspace / "app");
  const Audited run = workspace.audit(
      Way::launcher, {"sh", "-c", R"(./app; cp "$1" app)", "sh", program("inlined_O0")});
  const Json site = site_of(run.finding(Kind::leak, "buffer"));
  CHECK(site["module"] == "app");
  CHECK(site["line"] == 0);
}

TEST_CASE("closed plug-ins keep their own lines, even at the same addresses") {
  const Workspace workspace;
  fs::copy_file(library("plugin"), workspace / "first.so");
  const Audited run =
      workspace.audit(EITHER_WAY, scenario("plugins_in_turn") +
                                      Words{"./first.so", library("other_plugin"), "leak"});
  const std::vector<Json> leaks = run.findings(Kind::leak);
  REQUIRE(leaks.size() == 2);
  CHECK(site_mark(leaks[0]) == "plug-in");
  CHECK(site_mark(leaks[1]) == "other plug-in");
  CHECK(leaks[1]["stack"].back()["function"] == "main");
}

TEST_CASE("a debug folder gives a stripped program its lines, in the run or from the saved report",
          "[linux]") {
  const Workspace workspace;
  strip(workspace, program(GENERATE("inlined_O2", "inlined_no_pie")));
  check_full_stack(workspace.audit(EITHER_WAY, {"./app"}, {"debug-dir=symbols"}));

  const Audited stripped = workspace.audit(Way::launcher, {"./app"});
  const std::string id = site_of(stripped.finding(Kind::leak, "buffer"))["build_id"];
  CHECK_THAT(workspace.run({"readelf", "-n", "app"}).out, Contains("Build ID: " + id + "\n"));
  CHECK(occurrences(stripped.err, "--debug-dir") == 1);
  fs::rename(workspace / "report.json", workspace / "saved.json");
  check_no_findings(
      workspace.audit(Way::launcher, {"./app"}, {"debug-dir=symbols", "baseline=saved.json"}));

  fs::remove(workspace / "app");
  const Audited later = show_with_symbols(workspace);
  check_full_stack(later);
  CHECK_FALSE(site_of(later.finding(Kind::leak, "buffer")).contains("build_id"));
}

TEST_CASE("with lines from later, bindings and recursion are as in a run that had them",
          "[linux]") {
  const Workspace workspace;
  const std::string name = GENERATE("extra_retain", "lost_across_functions");
  strip(workspace, demo(name));
  REQUIRE(workspace.run({CLLEAK, "--json=saved.json", "./app"}).status == 23);
  const Json later = show_with_symbols(workspace).report["findings"];
  const Json direct = workspace.audit(Way::launcher, {demo(name)}).report["findings"];
  REQUIRE(later.size() == 1);
  CHECK(later[0]["count"] == direct[0]["count"]);
  CHECK(site_of(later[0])["source"] == site_of(direct[0])["source"]);
  CHECK(related(later[0], Role::retained) == related(direct[0], Role::retained));
}

TEST_CASE("a --debug-dir that is missing, or has no file that fits, is named", "[linux]") {
  const Workspace workspace;
  const Result missing = workspace.run({CLLEAK, "--debug-dir=nowhere", "touch", "started"});
  CHECK(missing.status == 125);
  CHECK_THAT(missing.err, Contains("cannot read the folder nowhere"));
  CHECK_FALSE(fs::exists(workspace / "started"));

  strip(workspace, program("inlined_O2"));
  fs::remove(workspace / "symbols/deep/blob");
  REQUIRE(workspace.run({CLLEAK, "--json=saved.json", "./app"}).status == 23);
  const Audited later = show_with_symbols(workspace);
  CHECK(site_of(later.finding(Kind::leak, "buffer"))["line"] == 0);
  CHECK_THAT(later.err, Contains("warning: --debug-dir has no file"));
}

TEST_CASE("Rust names have no hash, so rules and baselines outlast a rebuild") {
  const Workspace workspace;
  const Words first = {program("rust_7ba1c0ffee5d1e93")};
  const Words second = {program("rust_84e4b9d1019d547c")};
  const Audited run = workspace.audit(Way::launcher, first, {"gen-suppressions=rules"});
  const Json stack = run.finding(Kind::leak, "buffer")["stack"];
  CHECK(stack[0]["function"] == "pool::Pool::get");
  CHECK(stack[1]["function"] == "pool::main::{{closure}}");
  fs::rename(workspace / "report.json", workspace / "new.json");

  // These are as the first release wrote them, and as people then wrote by hand.
  Json old = run.report;
  for (const char* place : {"/findings/0/stack", "/findings/0/related/0/stack"}) {
    for (Json& frame : old[Json::json_pointer(place)]) {
      frame["function"] = frame.value("hashed_function", frame["function"]);
      frame.erase("hashed_function");
    }
  }
  write_file(workspace / "old.json", old.dump());
  write_file(workspace / "old.supp",
             "leak:clCreateBuffer < ^pool::Pool::get::h7ba1c0ffee5d1e93$ < "
             "^pool::main::_$u7b$$u7b$closure$u7d$$u7d$::h7ba1c0ffee5d1e93$\n");
  write_file(workspace / "typed.supp", "leak:$u7b$closure$u7d$$u7d$::h*\n");
  for (const std::string option : {"baseline=new.json", "suppressions=rules", "baseline=old.json",
                                   "suppressions=old.supp", "suppressions=typed.supp"}) {
    CAPTURE(option);
    check_no_findings(workspace.audit(Way::launcher, second, {option}));
  }
}

#ifdef __x86_64__
TEST_CASE("generated code gets its names from a perf map", "[plain-build][linux]") {
  const Workspace workspace;
  REQUIRE(workspace.run(Words{CLLEAK, "--json=unnamed.json"} + scenario("generated_code")).status ==
          23);
  const Audited run =
      workspace.audit(EITHER_WAY, scenario("generated_code map"), {"gen-suppressions=rules"});
  const Audited known =
      workspace.audit(Way::launcher, scenario("generated_code map"), {"baseline=unnamed.json"});
  for (const Audited* each : {&run, &known})
    fs::remove("/tmp/perf-" + each->report["processes"][0]["pid"].dump() + ".map");
  CHECK(site_of(run.finding(Kind::leak, "buffer"))["function"] == "void Pool.grow(int)");
  CHECK_THAT(run.err, Contains("(generated code)") && !Contains("perf-PID.map"));
  CHECK_THAT(clleak::read_file(workspace / "rules"),
             Contains("leak:clCreateBuffer < ^void Pool.grow(int)$\n"));
  check_no_findings(known);
}

TEST_CASE("generated code with no names says how to get them, and gets no bare rule",
          "[plain-build][linux]") {
  const Workspace workspace;
  const Audited run =
      workspace.audit(Way::launcher, scenario("generated_code"), {"gen-suppressions=rules"});
  CHECK(occurrences(run.err, "-XX:+DumpPerfMapAtExit") == 1);
  CHECK_THAT(run.err, Contains("(generated code)") && Contains("no name to match for 1 finding"));
  CHECK_THAT(clleak::read_file(workspace / "rules"),
             Contains("leak:^vector_add$\n") && Contains("# warning: ") && !Contains("*"));
}
#endif

TEST_CASE("a debug file is fetched with --debuginfod, and never without", "[plain-build][linux]") {
  const Workspace workspace;
  strip(workspace, program("inlined_O2"));
  const Environment server = {{"DEBUGINFOD_URLS", "file://" + workspace / "store"},
                              {"DEBUGINFOD_CACHE_PATH", workspace / "cache"}};
  const auto run = [&](const Words& options) {
    return workspace.audit(Way::launcher, {"./app"}, options, server);
  };
  const Json unknown = site_of(run({"debuginfod=yes"}).finding(Kind::leak, "buffer"));
  CHECK(unknown["line"] == 0);
  fs::remove_all(workspace / "cache");  // it remembers what a server lacks
  const std::string folder = workspace / "store/buildid/" + unknown["build_id"].get<std::string>();
  fs::create_directories(folder);
  fs::rename(workspace / "symbols/deep/blob", folder + "/debuginfo");

  CHECK(site_of(run({}).finding(Kind::leak, "buffer"))["line"] == 0);
  CHECK_FALSE(fs::exists(workspace / "cache"));
  fs::rename(workspace / "report.json", workspace / "saved.json");
  check_full_stack(run({"debuginfod=yes"}));

  fs::remove(workspace / "app");
  fs::remove_all(workspace / "cache");
  check_full_stack(workspace.with_report(workspace.run(
      {CLLEAK, "report", "saved.json", "--debuginfod", "--json=report.json"}, server)));

  const Result no_server =
      workspace.run({CLLEAK, "--debuginfod", "touch", "started"}, {{"DEBUGINFOD_URLS", ""}});
  CHECK_THAT(no_server.err, Contains("DEBUGINFOD_URLS names no server"));
  CHECK_FALSE(fs::exists(workspace / "started"));
}
