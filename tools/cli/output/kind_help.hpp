#pragma once

#include <string_view>

#include "tools/cli/model/kinds.hpp"

namespace clleak {

// What can be said of a kind with no finding at hand, in whole sentences.
struct KindHelp {
  std::string_view why_it_matters;
  std::string_view how_to_fix;
};

KindHelp help_for(Kind kind);

}  // namespace clleak
