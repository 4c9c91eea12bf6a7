#include "common/text/printable.hpp"
#include "tests/support/catch.hpp"
#include "tests/unit/recording.hpp"
#include "tools/cli/findings/phrases.hpp"
#include "tools/cli/symbols/function_names.hpp"

using namespace clleak;

TEST_CASE("printable keeps text and escapes the rest") {
  CHECK(printable("naïve 漢字 🙂") == "naïve 漢字 🙂");
  CHECK(printable("a\n\x1b[1m\x7f") == R"(a\x0a\x1b[1m\x7f)");
  CHECK(printable("\xc2\x9b") == R"(\xc2\x9b)");  // the one-character form of ESC [
  CHECK(printable(std::string{'\xe2', '\x80', '\xae'}) == R"(\xe2\x80\xae)");  // right-to-left
  CHECK(printable("\xe0\x80\x9b\xe6\xbc") ==
        R"(\xe0\x80\x9b\xe6\xbc)");  // overlong, then cut short
}

TEST_CASE("printable text has no control byte, and stays as it is the next time") {
  test::Dice dice(1);
  for (int round = 0; round < 2000; ++round) {
    std::string text(dice.below(12), '\0');
    for (char& code : text) code = static_cast<char>(dice.below(256));
    const std::string shown = printable(text);
    REQUIRE(std::ranges::none_of(shown,
                                 [](unsigned char code) { return code < 0x20 || code == 0x7f; }));
    REQUIRE(printable(shown) == shown);
  }
}

TEST_CASE("amounts read naturally") {
  CHECK(amount(1, "buffer", 1023) == "1 buffer (1023 B)");
  CHECK(amount(1'234'567, "event", 0) == "1,234,567 events");
  CHECK(amount(2, "svm", 1024 * 1024 - 1) == "2 SVM allocations (1.0 MiB)");
  CHECK(counted(100, "process") == "100 processes");
  CHECK(listed({"a", "b", "c"}) == "a, b and c");
}

TEST_CASE("symbols become plain qualified names") {
  const auto [symbol, name] = GENERATE(table<std::string, std::string>({
      {"main", "main"},
      {"upload.part.0", "upload"},
      {"av_frame_alloc@@LIBAVUTIL_57", "av_frame_alloc"},
      {"_ZNK3gpu4Pool4growEv.cold", "gpu::Pool::grow"},
      {"_ZN12_GLOBAL__N_14loadEPFviE", "load"},
      {"_Z4nameB5cxx11v", "name"},
      {"_ZN3gpu4makeIjEEPKT_i", "gpu::make<unsigned int>"},
      {"_ZN3gpu4PoolclEi", "gpu::Pool::operator()"},
      {"_ZN3gpulsIiEEvRNS_4PoolET_", "gpu::operator<< <int>"},
      {"_Zbroken", "_Zbroken"},
  }));
  CHECK(readable_name(symbol) == name);
}

TEST_CASE("a lambda's symbol gives the name that its debug information would") {
  CHECK(with_plain_lambda("Pool::grow(int) const::{lambda(int)#1}::operator()") ==
        "Pool::grow::{lambda}");
  CHECK(with_plain_lambda("main::{lambda()#2}::operator()") == "main::{lambda}");
  const std::string other = "Task<main::{lambda()#1}>::operator()";
  CHECK(with_plain_lambda(other) == other);
}

TEST_CASE("only long template arguments are shortened") {
  CHECK(without_long_template_arguments("make<int>") == "make<int>");
  CHECK(without_long_template_arguments(
            "std::vector<cl::Buffer, std::allocator<cl::Buffer> >::operator<") ==
        "std::vector<...>::operator<");
}
