#include "tools/cli/analysis/wrappers.hpp"

#include "common/text/strings.hpp"
#include "tests/support/catch.hpp"
#include "tests/unit/recording.hpp"
#include "tools/cli/model/rust_names.hpp"

using namespace clleak;

namespace {

// Each word is a function, innermost first. Those that start with py_ are lines of one in Python.
Stack stack_named(const std::string& words) {
  Stack stack;
  for (const std::string& word : split(words, ' ')) {
    const bool is_in_c_library = word == "exit";
    stack.push_back({word, word + ".c", 1, is_in_c_library ? "libc.so.6" : "app", "/app", 0, {}});
    if (word.starts_with("Java") || word == "Interpreter")
      stack.back() = {word, {}, 0, {}, {}, 0, {}};
    if (word.starts_with("py_"))
      stack.back() = {"walk", "walk.py", word.back(), "python", {}, 0, {}};
    stack.back().recursive = word.starts_with("recursive");
  }
  return stack;
}

std::string site_among(const std::vector<std::string>& faulty,
                       const std::vector<std::string>& free) {
  Wrappers wrappers;
  for (const std::string& path : faulty) wrappers.add_faulty("call", stack_named(path));
  for (const std::string& path : free) wrappers.add_free("call", stack_named(path));
  const Stack stack = wrappers.marked("call", stack_named(faulty.front()));
  return stack[site_index(stack)].function;
}

}  // namespace

TEST_CASE("a wrapper needs a caller that is free of the finding") {
  CHECK(site_among({"w a main", "w b main"}, {"w c main"}) == "a");
  CHECK(site_among({"w a main", "w b main"}, {}) == "w");
  CHECK(site_among({"w a main"}, {"other c main"}) == "w");
  CHECK(site_among({"w a main"}, {"w a main"}) == "w");
  CHECK(site_among({"w a main", "w outer b main"}, {"w outer c main"}) == "a");
}

TEST_CASE("wrappers may be four deep, but a difference further out decides nothing") {
  CHECK(site_among({"w x y z a"}, {"w x y z b"}) == "a");
  CHECK(site_among({"v w x y z a"}, {"v w x y z b"}) == "v");
  CHECK(site_among({"v w x y z a"}, {"v w x y z b", "v w c"}) == "a");
}

TEST_CASE("the site is never past a recursion, or in code that only calls back") {
  CHECK(site_among({"w recursive a"}, {"w b", "w recursive c"}) == "recursive");
  CHECK(site_among({"w recursive a"}, {"w recursive c"}) == "w");
  // This is how a stripped function looks that calls itself from two lines.
  CHECK(site_among({"f left right a", "f right left a"}, {"f a"}) == "f");
  CHECK(site_among({"destructor exit main"}, {"destructor a main"}) == "destructor");
  CHECK(site_among({"destructor std::destroy a"}, {"destructor b"}) == "a");
  CHECK(site_among({"w JavaLoad"}, {"w JavaDraw"}) == "JavaLoad");
  CHECK(site_among({"w Interpreter"}, {"w JavaDraw"}) == "w");
  CHECK(site_among({"py_1 b py_2 a"}, {"py_1 a"}) == "walk");
}

TEST_CASE("the site is where a path parts from all free ones, in any order of paths") {
  for (int seed = 1; seed <= 300; ++seed) {
    CAPTURE(seed);
    test::Dice dice(seed);
    const auto paths = [&](std::size_t count) {
      std::vector<std::string> all(count);
      for (std::string& path : all) {
        for (int depth = 0; depth < 4; ++depth)
          path += std::to_string(depth) + static_cast<char>('a' + dice.below(2)) + ' ';
      }
      return all;
    };
    std::vector<std::string> faulty = paths(1 + dice.below(4));
    std::vector<std::string> free = paths(dice.below(4));
    std::erase_if(free,
                  [&](const std::string& path) { return std::ranges::count(faulty, path) > 0; });
    const std::string site = site_among(faulty, free);

    // It is the innermost line that no free path reaches in the same way.
    const std::string up_to_site =
        faulty.front().substr(0, faulty.front().find(site) + site.size());
    const auto passes = [&](const std::string& start) {
      return std::ranges::any_of(free,
                                 [&](const std::string& path) { return path.starts_with(start); });
    };
    REQUIRE_FALSE(passes(up_to_site));
    REQUIRE((up_to_site == site || passes(up_to_site.substr(0, up_to_site.rfind(' ')))));
    std::reverse(faulty.begin() + 1, faulty.end());
    std::ranges::reverse(free);
    REQUIRE(site_among(faulty, free) == site);
  }
}

TEST_CASE("both of Rust's manglings are read, and other names stay") {
  CHECK(plain_rust_name("_RNvNtCs1234_4pool5cache3get") == "pool::cache::get");
  CHECK(
      plain_rust_name("_$LT$pool..Pool$u20$as$u20$core..ops..Drop$GT$::drop::h7ba1c0ffee5d1e93") ==
      "<pool::Pool as core::ops::Drop>::drop");
  for (const std::string name : {"gpu::helper", "_Reset", "a::h", "::h", "hash::h0", ""})
    CHECK(plain_rust_name(name) == name);
}
