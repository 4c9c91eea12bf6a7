// The one walk over the arguments of an OpenCL call.
#pragma once

#include <cstdint>
#include <type_traits>

#include "common/platform/inlining.hpp"
#include "layer/calls/driver.hpp"
#include "layer/calls/image_shape.hpp"

namespace clleak::layer {

template <class Type>
concept IsAddress = std::is_same_v<Type, void*> || std::is_same_v<Type, const void*>;

// Where a call has an argument: among its parameters, or in a list.
struct Place {
  ledger::Route route;
  std::uint32_t position;
};

template <class Visit, class Argument>
concept Takes = requires(Visit visit, Argument argument) {
  visit(argument, Place());
};

// Calls `visit` with each argument that it can take, and that one's Place. A list of handles or
// addresses, which follows its count, stands for its elements. The description of an image stands
// for the object that it is a view of.
template <class Visit, class... Arguments>
CLLEAK_ALWAYS_INLINE void for_each_argument(Visit visit, Arguments... arguments) {
  cl_uint count = 0;
  Place place{ledger::Route::parameter, 0};
  [[maybe_unused]] const auto note = [&]<class Argument>(Argument argument) {
    using Element = std::remove_cv_t<std::remove_pointer_t<Argument>>;
    // A list of handles that is not const is one that the call fills.
    constexpr bool is_list = std::is_same_v<Argument, const void**> ||
                             (IsHandle<Element> && std::is_same_v<Argument, const Element*>);
    if constexpr (std::is_same_v<Argument, cl_uint>) {
      count = argument;
    } else if constexpr (is_list && Takes<Visit, Element>) {
      const auto route =
          std::is_same_v<Element, cl_event> ? ledger::Route::wait_list : ledger::Route::list;
      for (cl_uint i = 0; argument != nullptr && i < count; ++i)
        visit(argument[i], Place{route, i});
    } else if constexpr (std::is_same_v<Element, cl_image_desc> && Takes<Visit, cl_mem>) {
      if (auto* viewed = viewed_by(argument)) visit(viewed, place);
    } else if constexpr (Takes<Visit, Argument>) {
      visit(argument, place);
    }
    ++place.position;
  };
  (note(arguments), ...);
}

}  // namespace clleak::layer
