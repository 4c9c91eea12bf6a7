// The functions that the stand-in exports. Each is a jump to its route.
#include <algorithm>
#include <cerrno>
#include <exception>
#include <tuple>

#include "tools/stand_in/platform/linux/loading.hpp"
#include "tools/stand_in/routes.hpp"

namespace clleak::stand_in {

// No template can have a C name, and a macro cannot count a function's parameters. So every entry
// point has as many as the longest OpenCL function. Those beyond its own are empty, which takes
// nothing from the caller and is never read.
struct Absent {};
constexpr std::size_t most_parameters = 14;

template <class Function>
struct Signature;

template <class Returned, class... Parameters>
struct Signature<Returned (*)(Parameters...)> {
  static_assert(sizeof...(Parameters) <= most_parameters);
  using Result = Returned;
  template <std::size_t index>
  using Parameter = std::tuple_element_t<std::min(index, sizeof...(Parameters)),
                                         std::tuple<Parameters..., Absent>>;

  [[gnu::always_inline]] static Result call(Result (*route)(Parameters...), Parameters... arguments,
                                            auto... /*absent*/) {
    return route(arguments...);
  }
};

namespace {

__attribute__((constructor)) void on_load() {
  const int program_errno = errno;
  try {
    note_request();
    show_other_exports();
  } catch (const std::exception&) {  // the first call searches again, and can say what is wrong
  }
  errno = program_errno;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define SIGNATURE(name) Signature<decltype(Routes::name)>
#define PARAMETER(name, index) SIGNATURE(name)::Parameter<index> a##index
#define PARAMETERS(name)                                                                \
  PARAMETER(name, 0), PARAMETER(name, 1), PARAMETER(name, 2), PARAMETER(name, 3),       \
      PARAMETER(name, 4), PARAMETER(name, 5), PARAMETER(name, 6), PARAMETER(name, 7),   \
      PARAMETER(name, 8), PARAMETER(name, 9), PARAMETER(name, 10), PARAMETER(name, 11), \
      PARAMETER(name, 12), PARAMETER(name, 13)
#define ENTRY_POINT(name)                                                                       \
  extern "C" __attribute__((visibility("default")))                                             \
  SIGNATURE(name)::Result entry_##name(PARAMETERS(name)) __asm__(#name);                        \
  SIGNATURE(name)::Result entry_##name(PARAMETERS(name)) {                                      \
    const Routes* routes = current_routes.load(std::memory_order_acquire);                      \
    using Own = SIGNATURE(name);                                                                \
    return Own::call(routes->name, a0, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13); \
  }
// NOLINTEND(bugprone-macro-parentheses)

FOR_EACH_FUNCTION(ENTRY_POINT)

}  // namespace clleak::stand_in
