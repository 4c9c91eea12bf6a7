// Each kind of finding is one file in this folder, which gives its Definition.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/cli/evidence/audit.hpp"
#include "tools/cli/model/finding.hpp"

namespace clleak {

using Members = std::vector<const Finding*>;

// Findings of one kind that have the same key may be shown as one entry.
struct Fold {
  std::string key;
  // The words for two or more of them, or nothing if they are better shown apart.
  std::optional<Explanation> (*explain)(const Members&) = nullptr;
};

}  // namespace clleak

namespace clleak::kinds {

struct Definition {
  // Applies the kind's rule to the ledgers. The caller gives each part its kind, and the severity
  // of the kind's row unless the part has a milder one.
  std::vector<Part> (*find)(const Audit&) = nullptr;
  // Puts a finding into words; only the outputs call it. Any figure may be missing.
  Explanation (*explain)(const Finding&) = nullptr;
  // What can be said with no finding at hand, in whole sentences.
  std::string_view why_it_matters{};
  std::string_view how_to_fix{};
  // Whether a stack that has no part is known to be free of the fault, and so can show wrappers.
  // Null if `find` needs the sites for its own rule, and therefore marks the wrappers itself.
  bool (*is_free)(const ledger::StackRecord&) = [](const ledger::StackRecord&) { return true; };

  Fold (*fold)(const Finding&, const Explanation&) = nullptr;
  // What has stopped the program leads the report, whatever its severity. Lower comes first.
  int lead_rank = 2;
  // Whether a note is shown in full, because one line cannot tell it.
  bool (*needs_rows)(const Finding&) = [](const Finding&) { return false; };
  // Of the text's rows for those related stacks.
  const char* created_label = "created";
  const char* enqueued_label = "used by";
};

#define CLLEAK_DECLARE_KIND(id, ...)  \
  namespace id {                      \
  extern const Definition definition; \
  }
CLLEAK_FINDING_KINDS(CLLEAK_DECLARE_KIND)

}  // namespace clleak::kinds

namespace clleak {

// A kind that a later release has added has one with no `find` or `explain`.
inline const kinds::Definition& definition_of(const OpenEnum<Kind>& kind) {
#define CLLEAK_KIND_DEFINITION(id, ...) &kinds::id::definition,
  constexpr std::array known = {CLLEAK_FINDING_KINDS(CLLEAK_KIND_DEFINITION)};
  static const kinds::Definition unknown;
  return kind.known() ? *known.at(static_cast<std::size_t>(*kind.known())) : unknown;
}

}  // namespace clleak
