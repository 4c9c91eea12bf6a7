// Each kind of finding is one file in this folder, with:
//
//   find     applies the kind's rule to the ledgers. The caller gives each part its kind, and the
//            severity of the kind's row unless the part has a milder one.
//   explain  puts a finding into words; only the outputs call it. Any figure may be missing.
//   traits   whatever else varies by kind
//
// What can be said with no finding at hand is on the kind's page in docs/findings.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/cli/evidence/audit.hpp"

namespace clleak {

using Members = std::vector<const Finding*>;

// Findings of one kind that have the same key may be shown as one entry.
struct Fold {
  std::string key;
  // The words for two or more of them, or nothing if they are better shown apart.
  std::optional<Explanation> (*explain)(const Members&) = nullptr;
};

// How the row for a related stack begins. The call and its line follow the words.
struct Lead {
  Label label;
  std::string_view words;
};

struct Traits {
  // Whether a stack that has no part is known to be free of the fault, and so can show wrappers.
  // Null if `find` needs the sites for its own rule, and therefore marks the wrappers itself.
  bool (*is_free)(const ledger::StackRecord&) = [](const ledger::StackRecord&) { return true; };
  Fold (*fold)(const Finding&, const Explanation&) = nullptr;
  // What has stopped the program leads the report, whatever its severity. Lower comes first.
  int lead_rank = 3;
  // Whether a note is shown in full, because one line cannot tell it.
  bool (*needs_rows)(const Finding&) = [](const Finding&) { return false; };
  // Whether a note tells why memory climbs.
  bool explains_memory = false;
  // Whether it is about how a process began or ended, which a death test does on purpose.
  bool spares_death_tests = false;
  // Whether its `created` stacks are of the call's handles, and its `enqueued` ones a list of
  // commands. Otherwise the next two say how they are shown.
  bool lists_handles_and_commands = false;
  // For the related stacks of those roles.
  Lead created{Label::history, "created by"};
  Lead enqueued{Label::history, "used by"};
};

#define CLLEAK_DECLARE_KIND(id, ...)           \
  namespace kinds::id {                        \
  std::vector<Part> find(const Audit& audit);  \
  Explanation explain(const Finding& finding); \
  extern const Traits traits;                  \
  }
CLLEAK_FINDING_KINDS(CLLEAK_DECLARE_KIND)

struct Definition {
  std::vector<Part> (*find)(const Audit&);
  Explanation (*explain)(const Finding&);
  const Traits* traits;
};

// In the order of Kind.
#define CLLEAK_KIND_DEFINITION(id, ...) \
  Definition{kinds::id::find, kinds::id::explain, &kinds::id::traits},
inline constexpr std::array definitions = {CLLEAK_FINDING_KINDS(CLLEAK_KIND_DEFINITION)};

inline const Definition& definition_of(Kind kind) {
  return definitions.at(static_cast<std::size_t>(kind));
}

// A kind that a later release has added has the usual ones.
inline Traits traits_of(const OpenEnum<Kind>& kind) {
  return kind.known() ? *definition_of(*kind.known()).traits : Traits();
}

}  // namespace clleak
