// Code that only passes a call on from another language, and so is a wrapper whatever it leads to.
// One stack cannot show that: it takes the other calls that a process made through the same place.
#pragma once

#include <functional>
#include <map>

#include "tools/cli/read/snapshot.hpp"

namespace clleak {

enum class Relay {
  // One instruction calls straight into libffi, for whichever OpenCL function its caller names.
  trampoline,
  // The native code of a Java method calls just one OpenCL function.
  native_method,
};

// By stack. `is_loader_or_layer` tells the modules whose frames do not count.
std::map<ledger::Index, Relay> relays_in(
    const Snapshot& snapshot, const std::function<bool(const Module&)>& is_loader_or_layer);

}  // namespace clleak
