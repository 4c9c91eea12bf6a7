#include "tools/cli/findings/leak_blame.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tools/cli/findings/phrases.hpp"
#include "tools/cli/symbols/bindings.hpp"
#include "tools/cli/symbols/libraries.hpp"

namespace clleak {
namespace {

// Tells one call of the program's into a binding from another. Empty if the stack has no binding.
std::string call_into_binding(const Stack& stack) {
  const std::size_t start = path_start(stack);
  if (start == 0 || binding_of(stack.front()).empty()) return {};
  const Frame& entry = stack[start - 1];
  return (entry.function.empty() ? location_key(entry) : entry.function) + path_key(stack);
}

// The library that the site itself is in, as when no line of the user's is known. Empty if none.
std::string library_at_site(const Finding& leak) {
  const Stack& stack = leak.stack_to_change();
  if (stack.empty()) return {};
  const Frame& site = stack[site_index(stack)];
  // The user's own classes often have no source at hand.
  return site.is_java() ? "" : library_of(site);
}

}  // namespace

const Frame* frame_of_bindings_fault(const Finding& leak) {
  for (const Part& part : leak.parts) {
    const std::vector<const Related*> paths = part.with_role(Role::path);
    const std::string creation = paths.empty() ? "" : call_into_binding(paths.front()->stack);
    const auto is_in_creation = [&](const Related* path) {
      return call_into_binding(path->stack) == creation;
    };
    if (creation.empty() || std::ranges::all_of(part.with_role(Role::released), is_in_creation))
      continue;
    for (const Related* suspect : part.with_role(Role::suspect)) {
      if (suspect->call != paths.front()->call && is_in_creation(suspect))
        return &suspect->stack.front();
    }
  }
  return nullptr;
}

std::vector<Detail> details_of_blame(const Finding& leak) {
  std::vector<Detail> details;
  const std::vector<const Related*> retains = leak.suspect_retains();
  if (const Frame* frame = frame_of_bindings_fault(leak); frame != nullptr && !retains.empty()) {
    details.push_back(
        {Label::cause, fmt::format("{} calls the suspect {} by itself, in {}.", binding_of(*frame),
                                   retains.front()->call, name_and_place(*frame))});
  } else if (const std::string library = library_at_site(leak); !library.empty()) {
    details.push_back({Label::caveat, "The call is inside " + library +
                                          ". clleak cannot tell whether that library lost the "
                                          "reference, or the program left out its clean-up."});
  }
  if (const std::uint64_t count = leak.figure(Figure::awaiting_cleaner); count != 0) {
    details.push_back(
        {Label::cause,
         fmt::format("Only a Cleaner would have released {}. A Cleaner runs after a garbage "
                     "collection, and never at exit.",
                     count < leak.count ? with_commas(count) + " of them"
                     : count == 1       ? "it"
                                        : "them")});
  }
  if (leak.has(Figure::loader_shut_down)) {
    details.push_back(
        {Label::caveat,
         "The loader shut down before the last destructors ran, and refused their releases. "
         "OCL_ICD_FORCE_LEGACY_TERMINATION=1 prevents this."});
  }
  return details;
}

}  // namespace clleak
