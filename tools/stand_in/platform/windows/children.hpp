#pragma once

#include <string>
#include <vector>

namespace clleak::stand_in {

// From now on, each child of this process gets the stand-in too, with those "name=value" entries.
// The launcher hears of any that is out of reach.
void follow_children(std::vector<std::string> variables);

}  // namespace clleak::stand_in
