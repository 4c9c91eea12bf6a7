// Java's lines. ci/versions.sh runs them on a current JDK too, and only there those for [panama].
#include <filesystem>

#include "tests/support/audit.hpp"

using namespace test;

namespace {

const std::string java_sources = SOURCE_DIR "/tests/programs/java";

std::string java_home() { return chosen_by("CLLEAK_TEST_JAVA_HOME", JAVA_HOME); }

// The sources are on the class path, which is one of the places where clleak looks for them.
Words java(const Words& arguments) {
  return on_fake("", Words{java_home() + "/bin/java", "-XX:+UseSerialGC", "-XX:-UsePerfData",
                           "-Djava.library.path=" + program("") + ":" JNA_LIBRARY_PATH, "-cp",
                           program("java/java_programs.jar:" JNA_JAR ":.:") + java_sources} +
                         arguments);
}

Audited with_jni(const std::string& name, const Words& options = {}) {
  return audit(Way::launcher, java({"Jni", name}), options);
}

Audited with_panama(const std::string& name, const Words& options = {}) {
  return audit(
      Way::launcher,
      java({"-Xmx64m", "--enable-native-access=ALL-UNNAMED", java_sources + "/Panama.java", name}),
      options);
}

}  // namespace

TEST_CASE("a leak through JNA has its class, method and line", "[own-driver][plain-build][java]") {
  const Audited run = audit(EITHER_WAY, java({"Jna", "3"}));
  const Json leak = run.finding(Kind::leak, "buffer");
  CHECK(site_mark(leak) == "cache");
  CHECK(site_of(leak)["function"] == "Jna.cache");
  CHECK(site_of(leak)["module"] == "java");
  CHECK(mark_of(leak["stack"].back()) == "main");
  CHECK_THAT(run.err, Contains("| cl.clCreateBuffer(") && !Contains("libffi") &&
                          !Contains("not yours") && !Contains("Cleaner"));
}

TEST_CASE("a source file that is newer than its class is not quoted",
          "[own-driver][plain-build][java]") {
  const Workspace workspace;
  std::filesystem::copy_file(java_sources + "/Jna.java", workspace / "Jna.java");
  const Audited run = workspace.audit(Way::launcher, java({"Jna", "1"}));
  const Json site = site_of(run.finding(Kind::leak, "buffer"));
  CHECK(site["file"] == workspace / "Jna.java");
  CHECK_FALSE(site.contains("source"));
}

TEST_CASE("a Java finding is the same whether or not its method was compiled",
          "[own-driver][plain-build][java]") {
  const Workspace workspace;
  const Json interpreted =
      workspace.audit(Way::launcher, java({"-Xint", "Jna", "3000"})).finding(Kind::leak, "buffer");
  std::filesystem::rename(workspace / "report.json", workspace / "baseline.json");
  const Audited compiled = workspace.audit(
      Way::launcher, java({"-Xbatch", "-XX:CompileThresholdScaling=0.1", "Jna", "3000"}),
      {"baseline=baseline.json"});
  check_no_findings(compiled);
  const Json known = compiled.report["baseline"]["known"].at(0);
  CHECK(known["parts"].size() == 1);
  CHECK(known["stack"] == interpreted["stack"]);
}

TEST_CASE("JNI glue that makes one call is a wrapper, and JOCL is a binding",
          "[own-driver][plain-build][java]") {
  const auto [name, site] = GENERATE(table<std::string, std::string>({
      {"leak", "leak"},
      {"binding", "binding"},
      {"filter", "scratch"},  // it makes several calls, so the fault may well be its own
      {"thread", "make"},     // the JVM does not know that thread
  }));
  CHECK(site_mark(with_jni(name).finding(Kind::leak, "buffer")) == site);
}

TEST_CASE("a correct Java program is clean", "[own-driver][plain-build][java]") {
  check_no_findings(with_jni("correct"));
}

TEST_CASE("the JVM's own checks see no call while an array is pinned",
          "[own-driver][plain-build][java]") {
  const Audited run = audit(Way::launcher, java({"-Xcheck:jni", "Jni", "pinned"}));
  CHECK(site_mark(run.finding(Kind::leak, "buffer")) == "pinned");
  CHECK(run.out.empty());
}

TEST_CASE("an object that only a Cleaner would have released says so",
          "[own-driver][plain-build][java]") {
  const Audited waiting = with_jni("cleaner");
  const Json leak = waiting.finding(Kind::leak, "buffer");
  CHECK(site_mark(leak) == "owned");
  CHECK(leak["figures"]["awaiting_cleaner"] == 1);
  CHECK_THAT(waiting.err, Contains("Only a Cleaner would have released it"));

  // The Cleaner has run, and a later object may have its handle.
  const Audited cleaned = with_jni("cleaned");
  CHECK(site_mark(cleaned.finding(Kind::leak, "buffer")) == "after clean");
  CHECK_THAT(cleaned.err, !Contains("Cleaner"));
}

TEST_CASE("with --java-lines no, the JVM is left alone", "[own-driver][plain-build][java]") {
  const Audited run = with_jni("leak", {"java-lines=no"});
  CHECK(site_mark(run.finding(Kind::leak, "buffer")) == "make");
  CHECK_THAT(run.report.dump(), !Contains("Jni.main"));
}

// Later JDKs take another JVM's library in another way.
TEST_CASE("a JVM that does not tell its threads' states is asked only with --java-lines all",
          "[own-driver][plain-build]") {
  const Workspace workspace;
  std::string jvm = clleak::read_file(java_home() + "/lib/server/libjvm.so");
  const std::size_t name = jvm.find("gHotSpotVMStructs");
  REQUIRE(name != std::string::npos);
  jvm[name] = 'x';
  write_file(workspace / "libjvm.so", jvm);
  const Words command =
      java({"-XXaltjvm=" + workspace.path(), "-Dsun.java.launcher.is_altjvm=true", "Jna", "1"});
  const Environment home = {{"JAVA_HOME", java_home()}};

  const Audited safe = workspace.audit(Way::launcher, command, {}, home);
  CHECK(site_of(safe.finding(Kind::leak, "buffer"))["line"] == 0);
  CHECK_THAT(safe.err, Contains("--java-lines all"));
  const Audited all = workspace.audit(Way::launcher, command, {"java-lines=all"}, home);
  CHECK(site_mark(all.finding(Kind::leak, "buffer")) == "cache");
}

TEST_CASE("a Panama call has its line, also in a virtual thread",
          "[.][own-driver][plain-build][panama]") {
  const Json leak = with_panama(GENERATE("plain", "virtual")).finding(Kind::leak, "buffer");
  CHECK(related(leak, Role::path) == Counts{{"leak", 20000}});
  CHECK(leak["parts"].size() == 1);
}

TEST_CASE("the JVM is never asked in a critical call", "[.][own-driver][plain-build][panama]") {
  const Audited run = with_panama("critical", {GENERATE("java-lines=safe", "java-lines=all")});
  CHECK(run.status == 23);
  CHECK(run.finding(Kind::leak, "buffer")["count"] == 20000);
  CHECK_THAT(run.err, Contains("a critical call has no Java line"));
}

TEST_CASE("under --heap, native memory has its Java line", "[own-driver][plain-build][java]") {
  const auto run = [](const std::string& sort) {
    return audit(Way::launcher, java({"-Xmx512m", "Heaps", sort}), {"heap=1"});
  };
  const Json native = run("native").findings(Kind::heap_growth).at(0);
  CHECK(site_mark(native) == "memory");
  CHECK(native["bytes"].get<double>() == Approx(1200 * 65536).epsilon(0.2));

  // The JVM allocates these where it cannot be asked, so the last OpenCL call stands in.
  const Json direct = run("direct").findings(Kind::heap_growth).at(0);
  CHECK(direct["severity"] == "warning");
  CHECK(related(direct, Role::previous) == Counts{{"frame", 1}});

  const Audited arrays = run("arrays");
  CHECK(arrays.kinds() == Kinds{Kind::heap_growth});
  CHECK_THAT(arrays.err, Contains("note: heap-growth: the JVM's heap rose by"));
  check_no_findings(run("nothing"));
}
