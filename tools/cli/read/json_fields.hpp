// The fields of the JSON report, for its writer and its reader; see docs/report-format.md.
#pragma once

#include <fmt/format.h>

#include <array>
#include <cstdlib>
#include <map>

#include "tools/cli/model/report.hpp"
#include "tools/cli/model/rust_names.hpp"
#include "tools/cli/read/json_mapping.hpp"

namespace clleak {

inline void to_json(Json& json, const Interval& range) {
  json = std::array{range.first, range.last};
}
inline void from_json(const Json& json, Interval& range) { range = {json.at(0), json.at(1)}; }

inline void to_json(Json& json, const Figures& figures) {
  json = Json::object();
  for (const auto& [figure, value] : figures) json[figure.name()] = value;
}
inline void from_json(const Json& json, Figures& figures) {
  figures.clear();
  for (const auto& [name, value] : json.get<std::map<std::string, std::uint64_t>>())
    figures[OpenEnum<Figure>::named(name)] = value;
}

// These have fields that are no plain members. The writer and the reader define them.
void to_json(Json& json, const Finding& finding);
void from_json(const Json& json, Finding& finding);

#define CLLEAK_FIELDS(Type, ...)                 \
  template <>                                    \
  inline constexpr auto json_fields<Type> = [] { \
    using Owner = Type;                          \
    return std::tuple(__VA_ARGS__);              \
  }()
#define NAMED(presence, key, member) \
  Field { Presence::presence, key, &Owner::member }
#define REQUIRED(member) NAMED(required, #member, member)
#define ALWAYS(member) NAMED(always, #member, member)
#define IF_SET(member) NAMED(if_set, #member, member)
#define FLAT(member) NAMED(flat, "", member)

CLLEAK_FIELDS(Frame, REQUIRED(function), REQUIRED(file), REQUIRED(line), REQUIRED(module),
              IF_SET(module_path), IF_SET(source), IF_SET(inlined), IF_SET(recursive),
              IF_SET(binding), IF_SET(wrapper), IF_SET(build_id), IF_SET(hashed_function));

inline void to_json(Json& json, const Frame& frame) {
  write_fields(json, frame);
  json["offset"] = fmt::format("{:#x}", frame.offset);
}
inline void from_json(const Json& json, Frame& frame) {
  read_fields(json, frame);
  frame.offset = std::strtoull(json.value("offset", "0").c_str(), nullptr, 16);
  tidy_rust_name(frame);
}

CLLEAK_FIELDS(LastUse, REQUIRED(count), REQUIRED(bytes), REQUIRED(stack));
CLLEAK_FIELDS(Related, REQUIRED(role), REQUIRED(count), ALWAYS(call), REQUIRED(stack),
              IF_SET(bytes), IF_SET(kernels), IF_SET(object), IF_SET(error), IF_SET(step),
              IF_SET(last_uses));
CLLEAK_FIELDS(ObjectTotal, REQUIRED(object), REQUIRED(count), IF_SET(bytes));
CLLEAK_FIELDS(KeptAliveNode, FLAT(objects), REQUIRED(depth));
CLLEAK_FIELDS(KeptAlive, FLAT(objects), REQUIRED(process), REQUIRED(group), IF_SET(through));
CLLEAK_FIELDS(Creations, REQUIRED(process), NAMED(required, "stack_id", stack), REQUIRED(count),
              REQUIRED(created), REQUIRED(calls), ALWAYS(commands), REQUIRED(milliseconds),
              REQUIRED(calls_in_run), REQUIRED(commands_in_run), IF_SET(kernels));
CLLEAK_FIELDS(Detail, REQUIRED(label), REQUIRED(text));
CLLEAK_FIELDS(Explanation, ALWAYS(summary), ALWAYS(advice), ALWAYS(details));
CLLEAK_FIELDS(StoredWords, ALWAYS(summary), ALWAYS(advice), ALWAYS(details), REQUIRED(count),
              REQUIRED(bytes));
CLLEAK_FIELDS(Evidence, REQUIRED(kind), REQUIRED(severity), REQUIRED(object), REQUIRED(count),
              REQUIRED(bytes), ALWAYS(figures), ALWAYS(calls), ALWAYS(kernels), ALWAYS(processes),
              IF_SET(trend), IF_SET(expected), IF_SET(route), IF_SET(measure), IF_SET(reason),
              IF_SET(device), IF_SET(change), IF_SET(names), ALWAYS(related));
// Besides their evidence:
CLLEAK_FIELDS(Part, IF_SET(creations), IF_SET(kept_alive), IF_SET(stored_words));
CLLEAK_FIELDS(Finding, IF_SET(growth), REQUIRED(stack), NAMED(always, "holds", kept_alive),
              NAMED(if_set, "holds_tree", kept_alive_tree));

CLLEAK_FIELDS(History::Objects, REQUIRED(object), REQUIRED(count), IF_SET(bytes));
CLLEAK_FIELDS(History::Queue, REQUIRED(created), REQUIRED(first), REQUIRED(depth),
              REQUIRED(held_bytes));
CLLEAK_FIELDS(History::Path, REQUIRED(object), REQUIRED(stack), REQUIRED(first), REQUIRED(bytes));
CLLEAK_FIELDS(History::Failure, REQUIRED(microseconds), REQUIRED(call), REQUIRED(error),
              IF_SET(requested_bytes), IF_SET(device_memory), IF_SET(largest_allocation),
              IF_SET(leads));
CLLEAK_FIELDS(History, REQUIRED(microseconds), REQUIRED(calls), REQUIRED(memory), REQUIRED(depth),
              REQUIRED(held_bytes), REQUIRED(objects), REQUIRED(queues), ALWAYS(proven_depth),
              IF_SET(live_bytes), IF_SET(highest_bytes), IF_SET(released_bytes), IF_SET(paths),
              IF_SET(resolution_microseconds), IF_SET(peak_microseconds), IF_SET(failures));
CLLEAK_FIELDS(ObjectsFrom, FLAT(objects), REQUIRED(stack), IF_SET(last_uses));
CLLEAK_FIELDS(Peak, REQUIRED(bytes), IF_SET(bytes_with_held), REQUIRED(paths));
CLLEAK_FIELDS(Gain, REQUIRED(object), REQUIRED(count), REQUIRED(bytes), REQUIRED(stack));
CLLEAK_FIELDS(State, IF_SET(time), REQUIRED(memory), REQUIRED(depth), ALWAYS(proven_depth),
              REQUIRED(held_bytes), REQUIRED(objects), REQUIRED(sites), IF_SET(paths),
              IF_SET(changes));
CLLEAK_FIELDS(Process, ALWAYS(id), REQUIRED(pid), REQUIRED(command), REQUIRED(ended),
              IF_SET(status), IF_SET(signal), ALWAYS(objects), ALWAYS(commands),
              ALWAYS(live_objects), IF_SET(ignored_objects), IF_SET(host), IF_SET(rank),
              IF_SET(launches), IF_SET(peak), IF_SET(state), IF_SET(history));

CLLEAK_FIELDS(RuleUse, REQUIRED(rule), REQUIRED(file), REQUIRED(line), REQUIRED(hits));
CLLEAK_FIELDS(BaselineUse, REQUIRED(file), REQUIRED(known), REQUIRED(fixed));
CLLEAK_FIELDS(Report, REQUIRED(verdict), REQUIRED(gaps), ALWAYS(lost_records), ALWAYS(num_callers),
              ALWAYS(suppressed), ALWAYS(suppressions), REQUIRED(processes), REQUIRED(findings),
              ALWAYS(absorbed), IF_SET(suppressed_findings), IF_SET(baseline));

#undef CLLEAK_FIELDS
#undef NAMED
#undef REQUIRED
#undef ALWAYS
#undef IF_SET
#undef FLAT

// The counts that a finding has among its figures, though they are about other findings.
inline constexpr std::array accepted_counts = {
    std::pair("suppressed", &Finding::suppressed), std::pair("known", &Finding::known),
    std::pair<const char*, std::uint64_t Finding::*>("baseline", &Finding::count_in_baseline)};

}  // namespace clleak
