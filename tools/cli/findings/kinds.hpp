// Each kind of finding is one file in this folder, with two functions:
//
//   find     applies the kind's rule to the ledgers, and gives findings that are only data
//   explain  puts such a finding into words; only the outputs call it
//
// `explain` must cope with missing figures, since a finding may come from an older report.
#pragma once

#include <vector>

#include "tools/cli/evidence/audit.hpp"
#include "tools/cli/model/finding.hpp"

#define CLLEAK_DECLARE_KIND(id, ...)           \
  namespace id {                               \
  std::vector<Finding> find(const Audit&);     \
  Explanation explain(const Finding& finding); \
  }

namespace clleak::kinds {

CLLEAK_FINDING_KINDS(CLLEAK_DECLARE_KIND)

struct Functions {
  std::vector<Finding> (*find)(const Audit&);
  Explanation (*explain)(const Finding&);
};

// In the order of Kind.
#define CLLEAK_KIND_FUNCTIONS(id, ...) Functions{id::find, id::explain},
inline constexpr std::array functions = {CLLEAK_FINDING_KINDS(CLLEAK_KIND_FUNCTIONS)};

}  // namespace clleak::kinds
