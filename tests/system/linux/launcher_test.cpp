#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "tests/support/audit.hpp"

using namespace test;

namespace {

const Words quiet_launcher = {CLLEAK, "-q", "--allow-unaudited"};

// A shell's status is the same for exit(130) and a death by SIGINT, but its loops tell them apart.
bool dies_of_signal(const Subprocess& process) {
  siginfo_t ending{};
  ::waitid(P_PID, process.pid(), &ending, WEXITED | WNOWAIT);
  return ending.si_code == CLD_KILLED;
}

}  // namespace

TEST_CASE("the program's own status comes before clleak's") {
  const Audited run = audit(EITHER_WAY, scenario("leak_and_exit_with") + Words{"7"});
  CHECK(run.status == 7);
  CHECK(run.verdict() == "findings");
  CHECK(run.report["processes"][0]["status"] == 7);
}

TEST_CASE("stdin, stdout, stderr and arguments pass through") {
  const Workspace workspace;
  Subprocess launcher = workspace.start(
      quiet_launcher + Words{"sh", "-c", R"(cat; printf '[%s]' "$@"; echo oops >&2)", "sh",
                             "--json", "", "--", "a b", "--help"});
  launcher.write("some input\n");
  const Result result = launcher.finish();
  CHECK(result.out == "some input\n[--json][][--][a b][--help]");
  CHECK(result.err == "oops\n");
  CHECK(result.status == 0);
}

TEST_CASE("the launcher does not hold open a pipe that the program has closed") {
  const Workspace workspace;
  Subprocess launcher =
      workspace.start(quiet_launcher + Words{"sh", "-c", "exec >&-; read -r line"});
  CHECK(launcher.read_line().empty());
  launcher.write("go on\n");
  CHECK(launcher.finish().status == 0);
}

TEST_CASE("the program inherits the signal state and descriptors that the launcher got") {
  const Workspace workspace;
  const Words launch = {"env", "--ignore-signal=CHLD,HUP", "--block-signal=USR1"};
  const Words observe = GENERATE(Words{"grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"},
                                 Words{"ls", "/proc/self/fd"});
  const Result bare = workspace.run(launch + observe);
  const Result wrapped =
      workspace.run(launch + quiet_launcher + Words{"--json", "report.json"} + observe);
  CHECK_FALSE(bare.out.empty());
  CHECK(wrapped.out == bare.out);
  CHECK(wrapped.status == 0);
}

TEST_CASE("signals sent to the launcher reach the program") {
  const Workspace workspace;
  Subprocess launcher = workspace.start(Words{CLLEAK} + scenario("print_signals"));
  REQUIRE(launcher.read_line() == "ready");
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGUSR1, SIGUSR2, SIGWINCH, SIGTERM}) {
    ::kill(launcher.pid(), signal);
    REQUIRE(launcher.read_line() == std::to_string(signal));
  }
  const Result result = launcher.finish();
  CHECK(result.status == 0);
  CHECK_THAT(result.err, Contains("SUMMARY: clleak: clean"));
}

TEST_CASE("Ctrl-C reaches the program once") {
  const clleak::UniqueFd terminal(::posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
  REQUIRE(::unlockpt(terminal.get()) == 0);
  const Workspace workspace;
  Subprocess launcher =
      workspace.start(Words{CLLEAK} + scenario("print_signals"), {}, ::ptsname(terminal.get()));
  REQUIRE(launcher.read_line() == "ready");

  // Stopped, the launcher cannot pass on a copy so soon that the two would merge.
  ::kill(launcher.pid(), SIGSTOP);
  ::waitpid(launcher.pid(), nullptr, WUNTRACED);
  clleak::write_all(terminal.get(), "\x03");
  REQUIRE(launcher.read_line() == std::to_string(SIGINT));
  ::kill(launcher.pid(), SIGTERM);
  ::kill(launcher.pid(), SIGCONT);
  CHECK(launcher.read_line() == std::to_string(SIGTERM));
  CHECK(launcher.finish().status == 0);
}

TEST_CASE("the launcher dies of SIGINT only if it got that signal, and the program died of it") {
  const auto [script, signal, dies, status] = GENERATE(table<std::string, int, bool, int>({
      {"echo; exec cat", SIGINT, true, 130},
      {"echo; exec cat", SIGTERM, false, 143},
      {"echo; kill -INT $$", 0, false, 130},
      {"trap 'exit 130' INT; echo; while :; do sleep .01; done", SIGINT, false, 130},
  }));
  CAPTURE(script);
  const Workspace workspace;
  Subprocess launcher =
      workspace.start({"env", "--default-signal=INT", CLLEAK, "sh", "-c", script});
  REQUIRE(launcher.read_line().empty());
  ::kill(launcher.pid(), signal);
  CHECK(dies_of_signal(launcher) == dies);
  const Result result = launcher.finish();
  CHECK(result.status == status);
  CHECK_THAT(result.err, Contains("SUMMARY:"));
  CHECK(clleak::entries_of(clleak::entries_of(workspace.path()).at(0)).empty());
}

TEST_CASE("a request to stop ends a slow report, and the ledgers stay") {
  const Workspace workspace;
  // The JSON comes first. The text then waits for ever, since nobody reads the full pipe.
  REQUIRE(::mkfifo((workspace / "pipe").c_str(), 0600) == 0);
  const clleak::UniqueFd pipe(
      ::open((workspace / "pipe").c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC));
  const std::string filler(4096, 'x');
  while (::write(pipe.get(), filler.data(), filler.size()) > 0) continue;
  Subprocess launcher = workspace.start(
      Words{"env", "--default-signal=INT", CLLEAK, "--json=/dev/stdout", "--log-file=pipe"} +
      on_fake("", scenario("three_buffers")));
  REQUIRE(launcher.read_line() == "{");

  const int signal = GENERATE(SIGINT, SIGTERM);
  ::kill(launcher.pid(), signal);
  CHECK(dies_of_signal(launcher) == (signal == SIGINT));
  const Result result = launcher.finish();
  CHECK(result.status == 128 + signal);
  CHECK_THAT(result.err, Contains("see: clleak report " + std::to_string(launcher.pid())));
  CHECK(workspace.report_on(launcher.pid()).totals(Kind::leak) == Counts{{"buffer", 3}});
}

TEST_CASE("the launcher stops and goes on with the program") {
  const Workspace workspace;
  Subprocess launcher = workspace.start(Words{CLLEAK} + scenario("leak_after_meeting"));
  REQUIRE(launcher.read_line() == "ready");
  ::kill(launcher.pid(), SIGTSTP);
  int status = 0;
  ::waitpid(launcher.pid(), &status, WUNTRACED);
  CHECK(WIFSTOPPED(status));
  ::kill(launcher.pid(), SIGCONT);
  CHECK(launcher.finish().status == 23);
}

TEST_CASE("killing the launcher kills the program and keeps the ledger") {
  const Workspace workspace;
  Subprocess launcher = workspace.start(Words{CLLEAK} + scenario("leak_after_meeting"));
  REQUIRE(launcher.read_line() == "ready");
  ::kill(launcher.pid(), SIGKILL);
  CHECK(launcher.read_line().empty());  // returns once the program's stdout has closed
  CHECK(workspace.ledgers().size() == 1);
}

TEST_CASE("children are followed, and one site in two of them is one finding") {
  const Audited run = audit(
      Way::launcher, Words{"sh", "-c", R"("$@" & "$@"; wait)", "sh"} + scenario("three_buffers"));
  CHECK(run.status == 23);
  CHECK(run.report["processes"].size() == 3);
  const Json leak = run.finding(Kind::leak, "buffer");
  CHECK(leak["count"] == 6);
  CHECK(leak["processes"] == Json{1, 2});
  CHECK(occurrences(run.err, "SUMMARY:") == 1);
}

TEST_CASE("existing layers are kept, in children too, and never blamed", "[needs-layers]") {
  const Audited run =
      Workspace().audit(Way::launcher, scenario("spawn") + scenario("three_buffers"), {},
                        {{"OPENCL_LAYERS", ":" + library("counting_layer") + ":" LAYER}});
  CHECK(occurrences(run.out, "the other layer saw a buffer") == 5);
  const Json leak = run.finding(Kind::leak, "buffer");
  CHECK(leak["count"] == 3);
  CHECK(mark_of(leak["stack"][0]) == "buffer");
}
