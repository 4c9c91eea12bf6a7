#include "layer/hooks/extensions.hpp"

namespace clleak::layer {

// What drivers offer only on Linux is in the common table, since its types need no system header.
std::span<const ExtensionRule> rules_of_this_system() { return {}; }

}  // namespace clleak::layer
