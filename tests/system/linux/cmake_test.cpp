// CTest and the CMake package, from a project of a user's.
#include <filesystem>

#include "tests/support/audit.hpp"

using namespace test;

namespace {

struct Consumer : Workspace {
  explicit Consumer(const Words& settings) {
    must({CMAKE, "--install", BUILD_DIR, "--prefix", *this / "first"});
    std::filesystem::rename(*this / "first", *this / "prefix");
    must(Words{CMAKE, "-S", std::string(SOURCE_DIR) + "/tests/consumer", "-B", "build", "-G",
               "Ninja", "-DCMAKE_PREFIX_PATH=" + *this / "prefix"} +
         settings);
    must({CMAKE, "--build", "build"});
  }

  void must(const Words& command) const {
    const Result result = run(command);
    INFO(result.out << result.err);
    REQUIRE(result.status == 0);
  }

  [[nodiscard]] Result ctest(const std::string& arguments) const {
    return run({"sh", "-c", R"(cd build && "$0" )" + arguments + " 2>&1", CTEST});
  }
};

}  // namespace

TEST_CASE("an audited test passes on a suppressed leak and fails on a new one",
          "[plain-build][packaging]") {
  const Consumer project({});
  CHECK(project.ctest("-R old-leak").status == 0);
  const Result result = project.ctest("--output-on-failure");
  CHECK(result.status != 0);
  CHECK_THAT(result.out, Contains("1 tests failed out of 2") && Contains("where   new_code at"));
}

TEST_CASE("ctest -T memcheck counts each finding once, in either dialect",
          "[plain-build][packaging]") {
  const auto [type, title] = GENERATE(table<std::string, std::string>(
      {{"CudaSanitizer", "Leak - 2"}, {"Valgrind", "Memory Leak - 2"}}));
  const std::string own_options = GENERATE("", "--leaks=all");
  CAPTURE(type, own_options);
  const Consumer project({"-DFOR_MEMCHECK=ON", "-DMEMORYCHECK_COMMAND=" CLLEAK,
                          "-DMEMORYCHECK_TYPE=" + type,
                          "-DMEMORYCHECK_COMMAND_OPTIONS=" + own_options});
  const Result result = project.ctest("-T memcheck");
  CHECK(result.status != 0);
  CHECK_THAT(result.out, Contains("1 tests failed out of 3") && Contains("new-leak (Failed)") &&
                             Contains("Memory checking results:\n" + title + "\n"));
  CHECK(occurrences(result.out.substr(result.out.find("Memory checking results:")), " - ") <= 2);
  CHECK(project.ctest("-T memcheck -E new-leak").status == 0);
}
