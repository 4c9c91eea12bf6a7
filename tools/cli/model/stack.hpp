#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace clleak {

struct Frame {
  std::string function;  // each is empty, or 0, if unknown
  std::string file;
  int line = 0;
  std::string module;
  std::string module_path;
  std::uint64_t offset = 0;
  std::string source;  // the text of the line; not in a binding
  bool inlined = false;
  bool recursive = false;  // further frames of this function were folded into this one
  bool binding = false;    // between the program and OpenCL
  bool wrapper = false;    // passed over on the way from the bindings to the call site
  bool library = false;    // likewise, but only because the user cannot change it
  std::string build_id{};  // of the module, in hexadecimal; only if there is no line
  // A Rust function's name with its hash and escapes, which stored rules may be written for.
  std::string hashed_function{};

  [[nodiscard]] bool is_passed_over() const { return binding || wrapper || library; }
  // Whether the code is in no module, as when a JIT compiler made it.
  [[nodiscard]] bool is_generated() const { return module.empty() && file.empty(); }
  // An executable may have the same name, but it has a path.
  [[nodiscard]] bool is_python() const { return module == "python" && module_path.empty(); }
  [[nodiscard]] bool is_java() const { return module == "java" && module_path.empty(); }

  // NOLINTNEXTLINE(modernize-use-nullptr,readability-implicit-bool-conversion): misreads <=>
  std::strong_ordering operator<=>(const Frame&) const = default;
};

// Innermost first: the bindings, the wrappers and libraries, the call site, and then its callers.
using Stack = std::vector<Frame>;

// The index of the first frame outside the bindings, or 0 if there is none. Rules and baselines
// start here, since what counts as a wrapper can change from run to run.
std::size_t path_start(const Stack& stack);
// The index of the call site: the first frame that is no binding, wrapper or library.
std::size_t site_index(const Stack& stack);
// Whether those two differ.
bool has_wrapper(const Stack& stack);

// The same for one source location in every process, wherever its module was loaded. Copies of a
// line, as from inlining, unrolling or a template, are one location. Functions that share a line,
// as a macro makes them, are not.
std::string location_key(const Frame& frame);
// Of the call site alone, of all frames outside the bindings, and of all from an index on.
std::string site_key(const Stack& stack);
std::string path_key(const Stack& stack);
std::string key_from(const Stack& stack, std::size_t first);

// The number of outermost frames that the two have in common.
std::size_t shared_callers(std::span<const Frame> one, std::span<const Frame> other);

// At most `frames` frames. Bindings and wrappers are cut first, so the call site always stays.
Stack shortened(const Stack& stack, std::size_t frames);

}  // namespace clleak
