#include <filesystem>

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

}  // namespace

TEST_CASE("stacks have function, file and line, with inlined frames") {
  const std::string build = GENERATE("O0", "O2", "g1", "dwarf4", "split", "no_pie");
  CAPTURE(build);
  check_full_stack(audit(Way::wrapper, {program("inlined_" + build)}));
}

TEST_CASE("debug information with no address index works, as Clang leaves it") {
  const Workspace workspace;
  objcopy(workspace, {"--remove-section=.debug_aranges", program("inlined_O2"), "app"});
  check_full_stack(workspace.audit(Way::wrapper, {"./app"}));
}

TEST_CASE("a separate, compressed debug file is found") {
  const Workspace workspace;
  objcopy(workspace,
          {"--only-keep-debug", "--compress-debug-sections", program("inlined_O2"), "app.debug"});
  objcopy(workspace,
          {"--strip-all", "--add-gnu-debuglink=app.debug", program("inlined_O2"), "app"});
  check_full_stack(workspace.audit(EITHER_WAY, {"./app"}));
}

TEST_CASE("with only a symbol table, frames have functions") {
  const Workspace workspace;
  objcopy(workspace, {"--strip-debug", program("inlined_O2"), "app"});
  const Json site = site_of(workspace.audit(Way::wrapper, {"./app"}).finding(Kind::leak, "buffer"));
  CHECK(site["function"] == "gpu::reserve");
  CHECK(site["line"] == 0);
}

TEST_CASE("stripped code gets module+offset and the kernel's name") {
  const Workspace workspace;
  objcopy(workspace, {"--strip-all", program("inlined_O2"), "app"});
  const Audited run = workspace.audit(Way::wrapper, {"./app"});
  CHECK(run.finding(Kind::leak, "kernel")["kernels"] == Words{"blur"});

  const Json site = site_of(run.finding(Kind::leak, "buffer"));
  const std::string offset = site["offset"];
  CHECK(site["function"] == Json(""));
  CHECK_THAT(run.err, Contains("where   app+" + offset) && Contains("kernel  blur"));
  const Json with_symbols =
      site_of(audit(Way::wrapper, {program("inlined_O2")}).finding(Kind::leak, "buffer"));
  CHECK_THAT(workspace.run({"addr2line", "-e", program("inlined_O2"), offset}).out,
             Contains("inlined.cpp:" + with_symbols["line"].dump()));
}

TEST_CASE("a program that was rebuilt before the report gets no wrong lines") {
  const Workspace workspace;
  fs::copy_file(program("inlined_O2"), workspace / "app");
  const Audited run = workspace.audit(
      Way::wrapper, {"sh", "-c", R"(./app; cp "$1" app)", "sh", program("inlined_O0")});
  const Json site = site_of(run.finding(Kind::leak, "buffer"));
  CHECK(site["module"] == "app");
  CHECK(site["line"] == 0);
}

TEST_CASE("closed plug-ins keep their own lines, even at the same addresses") {
  const Workspace workspace;
  fs::copy_file(program("libplugin.so"), workspace / "first.so");
  const Audited run =
      workspace.audit(EITHER_WAY, scenario("plugins_in_turn") +
                                      Words{"./first.so", program("libother_plugin.so"), "leak"});
  const std::vector<Json> leaks = run.findings(Kind::leak);
  REQUIRE(leaks.size() == 2);
  CHECK(site_mark(leaks[0]) == "plug-in");
  CHECK(site_mark(leaks[1]) == "other plug-in");
  CHECK(leaks[1]["stack"].back()["function"] == "main");
}
