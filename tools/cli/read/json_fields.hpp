// The fields of the JSON report, for its writer, its reader and the tables of
// docs/report-format.md.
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
void to_json(Json& json, const Detail& detail);
void from_json(const Json& json, Detail& detail);
void to_json(Json& json, const Finding& finding);
void from_json(const Json& json, Finding& finding);

#define CLLEAK_FIELDS(Type, ...)                 \
  template <>                                    \
  inline constexpr auto json_fields<Type> = [] { \
    using Owner = Type;                          \
    return std::tuple(__VA_ARGS__);              \
  }()
#define NAMED(presence, key, member, meaning) \
  Field { Presence::presence, key, &Owner::member, meaning }
#define REQUIRED(member, meaning) NAMED(required, #member, member, meaning)
#define ALWAYS(member, meaning) NAMED(always, #member, member, meaning)
#define IF_SET(member, meaning) NAMED(if_set, #member, member, meaning)
#define FLAT(member) NAMED(flat, "", member, "")

// clang-format off
CLLEAK_FIELDS(Frame,
  REQUIRED(function, "without its parameters; empty if unknown"),
  REQUIRED(file, "empty if unknown; a frame with no file and no module is generated code"),
  REQUIRED(line, "0 if unknown"),
  REQUIRED(module, "the executable or library; `python` or `java` for a frame of that language"),
  IF_SET(module_path, "its whole path"),
  IF_SET(source, "the text of the line, outside the bindings, if the file is as it was built"),
  IF_SET(inlined, "the frame was inlined into the next"),
  IF_SET(recursive, "further frames of this function were folded into it"),
  IF_SET(binding, "it is one of the first frames, and in a binding"),
  IF_SET(wrapper, "it lies between those and the site, which is the first frame that is neither"),
  IF_SET(library,
    "it is the site or a caller, in [a library](lines.md#libraries); each line of the program's that "
    "leads there has its own finding"),
  IF_SET(build_id, "of the module, in hexadecimal, if the frame has no line"),
  IF_SET(hashed_function, "a Rust function's name with its hash and escapes"));
// clang-format on

inline void to_json(Json& json, const Frame& frame) {
  write_fields(json, frame);
  json["offset"] = fmt::format("{:#x}", frame.offset);
}
inline void from_json(const Json& json, Frame& frame) {
  read_fields(json, frame);
  frame.offset = std::strtoull(json.value("offset", "0").c_str(), nullptr, 16);
  tidy_rust_name(frame);
}

// clang-format off
CLLEAK_FIELDS(LastUse,
  REQUIRED(count, "objects; shares of under a sixteenth of the path's bytes are left out"),
  REQUIRED(bytes, "their size"),
  REQUIRED(stack, "the enqueue that used them last, at another line than their creation"));
CLLEAK_FIELDS(Related,
  REQUIRED(role, "what it has to do with the finding"),
  REQUIRED(count, "calls, objects or commands on this path"),
  ALWAYS(call, "the OpenCL function"),
  REQUIRED(stack, "innermost frame first"),
  IF_SET(bytes,
    "for the roles `path` and `live`; for the handles of a `crash`; for an `argument`, what the "
    "kernel may use"),
  IF_SET(kernels, "the names of its kernels"),
  IF_SET(object, "if it is not the finding's"),
  IF_SET(error, "for a failed call"),
  IF_SET(step, "its place in the chain of a `blocked` thread, from 1 at the wait"),
  IF_SET(last_uses, "for the roles `path` and `live`"),
  IF_SET(function, "for a failed look-up, the one that it asked for"),
  IF_SET(launch, "a number that a kernel's enqueue shares with its arguments, within one part"),
  IF_SET(work_size, "the global size of that launch, in each dimension"),
  IF_SET(argument, "its index among that kernel's arguments"));
CLLEAK_FIELDS(ObjectTotal,
  REQUIRED(object, "their type"),
  REQUIRED(count, "how many"),
  IF_SET(bytes, "their size"));
CLLEAK_FIELDS(KeptAliveNode,
  FLAT(objects),
  REQUIRED(depth, "from 0; an entry is kept alive by the last one of lesser depth"));
CLLEAK_FIELDS(KeptAlive,
  FLAT(objects),
  REQUIRED(process, "an index into `processes`"),
  REQUIRED(group, "entries with the same `process` and `group` are the same objects"),
  IF_SET(through, "the types of the released objects in between"));
CLLEAK_FIELDS(Creations,
  REQUIRED(process, "an index into `processes`"),
  NAMED(required, "stack_id", stack, "tells the stacks of one process apart"),
  REQUIRED(count, "the part's objects from that stack"),
  REQUIRED(created, "all objects from that stack, released ones too"),
  REQUIRED(calls, "the process's creates and enqueues so far, at the first and at the last"),
  ALWAYS(commands, "its commands so far, likewise"),
  REQUIRED(milliseconds, "its age, likewise; both 0 if it leaked too briefly to give a rate"),
  REQUIRED(calls_in_run, "its creates and enqueues in all"),
  REQUIRED(commands_in_run, "its commands in all"),
  IF_SET(kernels, "for what may be a cache of kernels, a name for each object"));
CLLEAK_FIELDS(Explanation,
  ALWAYS(summary, "the title; like the next two, its words may change between releases"),
  ALWAYS(advice, "the fix"),
  ALWAYS(details, "the rows that have no stack, each as `{label, text}`"));
CLLEAK_FIELDS(StoredWords,
  ALWAYS(summary, "from an older report, whose words cannot be made again"),
  ALWAYS(advice, "likewise"),
  ALWAYS(details, "likewise"),
  REQUIRED(count, "the count that they were written for"),
  REQUIRED(bytes, "the bytes that they were written for"));
CLLEAK_FIELDS(Evidence,
  REQUIRED(kind, "one of the [findings](findings.md)"),
  REQUIRED(severity, "the worst of its parts"),
  REQUIRED(object,
    "for `wrong-type`, what was passed; for `null-handle`, what was needed; for a failed call, "
    "what it was to create, or else what it acted on; for `blocked`, what the call takes; "
    "`context` for `crash`, `use-after-fork`, `heap-growth` and `driver-growth`; `event` for `unflushed-wait`"),
  REQUIRED(count, "in [the kind's unit](findings.md)"),
  REQUIRED(bytes,
    "the objects' own memory; for `backlog`, the most released memory held; for `unsynchronised`, "
    "the most that could have been; for `driver-growth`, the unexplained rise, or with `--heap` the driver's share of the whole run; "
    "for `heap-growth`, what the line gained; for a failed call, "
    "the size asked for; for `host-memory` and `growth` of events, what was transferred; 0 for a "
    "mapped image"),
  ALWAYS(figures, "named numbers"),
  ALWAYS(calls, "the OpenCL functions involved"),
  ALWAYS(kernels, "the kernels involved"),
  ALWAYS(processes, "indexes into the report's `processes`"),
  IF_SET(trend, "for `leak`"),
  IF_SET(expected, "for a bad call, the type that it takes"),
  IF_SET(route, "for a bad call, how the handle reached it"),
  IF_SET(measure,
    "for `backlog`, the threshold that was passed; `bytes` for `growth` of a buffer that is made "
    "ever larger"),
  IF_SET(reason,
    "that of the first part. For `host-memory`: a write's source `changed`, did so as a local "
    "variable, or was `freed`; a read came again; two objects `overlap`; or a released object's "
    "mapping was used; or, with `--heap`, the stack is that of a free that came too early. For `blocked`: the wait needs a `user-event` or an `unflushed` command, is "
    "in the child of a `fork` or in a callback, or polls a failed command. For `wrong-type`: a "
    "free got an interior pointer, or another context. For `use-after-release`: with system SVM, "
    "ordinary memory may have the address. For `crash`: the first that holds of `at-exit`, "
    "`in-wait`, `in-call`, `after-failure` and `elsewhere`"),
  IF_SET(log, "for `crash` and `failed-call`, the first lines of a failed build's log, as one text"),
  IF_SET(command, "for `crash` and a failed wait, the process's command, quoted for a shell"),
  IF_SET(device, "for a failed call, the device whose limits it gives"),
  IF_SET(driver, "for `driver-growth` with `--heap`, the driver's name and version, and the device"),
  IF_SET(change, "against a baseline"),
  IF_SET(names, "up to 100 that the program [gave](api.md) the objects"),
  IF_SET(tests, "up to 100 [tests](api.md) that made the objects"),
  IF_SET(serials,
    "for `leak` and `live-at-death`, those of the first ten objects, in the process of the first "
    "part; `--break-at` takes one"),
  ALWAYS(related, "the commonest first within each role"));
// Besides their evidence:
CLLEAK_FIELDS(Part,
  IF_SET(creations, "when its objects were made, for the trend"),
  IF_SET(kept_alive, "its share of `holds`"),
  IF_SET(stored_words, "if it comes from an older report"));
CLLEAK_FIELDS(Finding,
  IF_SET(growth, "for `leak`, the growth that it absorbed, if that is over twice its count"),
  REQUIRED(stack, "the commonest path, innermost frame first"),
  NAMED(always, "holds", kept_alive, "released objects that these keep alive"),
  NAMED(if_set, "holds_tree", kept_alive_tree, "the same, in tree order"));

CLLEAK_FIELDS(History::Objects,
  REQUIRED(object, "one type"),
  REQUIRED(count, "its live objects at each sample"),
  IF_SET(bytes, "their size"));
CLLEAK_FIELDS(History::Queue,
  REQUIRED(created, "a stack of one frame"),
  REQUIRED(first, "the sample at which its series start"),
  REQUIRED(depth, "as in the history, for this queue"),
  REQUIRED(held_bytes, "likewise"));
CLLEAK_FIELDS(History::Path,
  REQUIRED(object, "the type that it creates"),
  REQUIRED(stack, "the creation"),
  REQUIRED(first, "the sample at which its series starts"),
  REQUIRED(bytes, "its share of `live_bytes`"));
CLLEAK_FIELDS(History::Failure,
  REQUIRED(microseconds, "when it failed"),
  REQUIRED(call, "the OpenCL function"),
  REQUIRED(error, "as in a finding"),
  IF_SET(requested_bytes, "the size asked for"),
  IF_SET(device_memory, "the size of the device"),
  IF_SET(largest_allocation, "the device's limit for one allocation"),
  IF_SET(leads, "it is the failure that leads the report"));
CLLEAK_FIELDS(MemoryOwners,
  REQUIRED(objects, "resident bytes that the driver has for live OpenCL objects"),
  REQUIRED(held, "for unfinished commands, with the released memory that they hold"),
  REQUIRED(driver, "all else that the driver has allocated"),
  REQUIRED(program, "what the program and its libraries have allocated"),
  REQUIRED(rest, "code, mapped files, stacks, and freed memory"),
  REQUIRED(unowned, "of the rest: what it has gained since the first call, apart from files"));
CLLEAK_FIELDS(OwnersOverTime,
  REQUIRED(objects, "as for one moment, with a value for each sample"),
  REQUIRED(held, "likewise"),
  REQUIRED(driver, "likewise"),
  REQUIRED(program, "likewise"),
  REQUIRED(rest, "likewise"),
  REQUIRED(unowned, "likewise"));
CLLEAK_FIELDS(HeapUse,
  REQUIRED(highest, "when the process had most"),
  REQUIRED(last, "at its end, or lately if it is running"));
CLLEAK_FIELDS(History,
  REQUIRED(microseconds, "since the process's first OpenCL call"),
  REQUIRED(calls, "creates and enqueues so far"),
  REQUIRED(memory, "resident bytes, less an estimate of clleak's own"),
  REQUIRED(depth, "as in the state; the highest since the sample before"),
  REQUIRED(held_bytes, "likewise"),
  REQUIRED(objects, "for each type"),
  REQUIRED(queues, "the 16 busiest"),
  ALWAYS(proven_depth, "as in the state; the highest since the sample before"),
  IF_SET(live_bytes,
    "as the peak counts them; a value holds until the next sample, unless the next "
    "`highest_bytes` says more"),
  IF_SET(highest_bytes,
    "the most live bytes since the sample before; where changes were dropped, the most in their "
    "stretch of time; an older report lacks it, and read `live_bytes` only at calls"),
  IF_SET(released_bytes, "released memory whose commands were not known to have finished"),
  IF_SET(paths, "the 500 largest"),
  IF_SET(resolution_microseconds,
    "if changes of memory were dropped, the length of the stretches that keep only their highest "
    "level and their last"),
  IF_SET(peak_microseconds, "when the peak was"),
  IF_SET(failures, "the first 16 distinct failed calls, and those that have what was live"),
  IF_SET(owners, "with `--heap`"));
CLLEAK_FIELDS(ObjectsFrom,
  FLAT(objects),
  REQUIRED(stack, "their creation; empty for an entry that sums up the rest"),
  IF_SET(last_uses, "who used their memory last"));
CLLEAK_FIELDS(Peak,
  REQUIRED(bytes, "the most at once in memory objects, SVM and USM"),
  IF_SET(bytes_with_held, "the most with released memory that commands held, if that is more"),
  REQUIRED(paths, "the call paths that held it, largest first; past 500 they are summed up"));
CLLEAK_FIELDS(Gain,
  REQUIRED(object, "the type"),
  REQUIRED(count, "objects gained; negative for a loss"),
  REQUIRED(bytes, "bytes gained, likewise"),
  REQUIRED(stack, "their creation; empty for the lines that a snapshot does not list"));
CLLEAK_FIELDS(State,
  IF_SET(time, "when it was read, in microseconds since 1970"),
  REQUIRED(memory, "resident bytes"),
  REQUIRED(depth, "commands that are not known to have finished"),
  ALWAYS(proven_depth, "those of them that are proven unfinished; if absent, all"),
  REQUIRED(held_bytes, "the released memory that they hold"),
  REQUIRED(objects, "each type that is live"),
  REQUIRED(sites, "the five largest"),
  IF_SET(paths, "the 500 largest"),
  IF_SET(changes, "each line that has changed since the baseline"));
CLLEAK_FIELDS(Process,
  ALWAYS(id, "random, and made anew at each start and fork"),
  REQUIRED(pid, "a process that calls `exec` is listed once for each program"),
  REQUIRED(command, "its arguments"),
  REQUIRED(ended,
    "`driver-exit` if a driver called `exit()`; `signal` is known only for the program that clleak "
    "started, or for a JVM that turned one into `exit()`; any other death is `no-exit-hook`"),
  IF_SET(status, "its exit status"),
  IF_SET(signal, "the number of the signal that ended it; on Windows, of the one that Linux would have sent"),
  IF_SET(ended_by,
    "on Windows, unless it exited: `ExitProcess`, `TerminateProcess`, `Ctrl-C`, `abort()`, the name of an "
    "exception, or `a crash or TerminateProcess` if those cannot be told apart"),
  IF_SET(failed_search, "how the search for a platform or a device failed, if it created no context"),
  ALWAYS(objects, "how many it created"),
  ALWAYS(commands, "how many it enqueued"),
  ALWAYS(live_objects, "how many it still referenced"),
  IF_SET(ignored_objects, "how many of those it [ignores](api.md)"),
  IF_SET(host, "the host's name"),
  IF_SET(rank, "from `OMPI_COMM_WORLD_RANK`, `PMIX_RANK`, `PMI_RANK` or `SLURM_PROCID`"),
  IF_SET(launches, "kernels launched, not counting those in command buffers"),
  IF_SET(peak, "absent in older reports"),
  IF_SET(heap, "with `--heap`: whose its memory was"),
  IF_SET(state, "only while it is running"),
  IF_SET(history, "absent if it created nothing"));

CLLEAK_FIELDS(RuleUse,
  REQUIRED(rule, "its text"),
  REQUIRED(file, "the suppression file"),
  REQUIRED(line, "its line there"),
  REQUIRED(hits, "what it accepted, in the finding's unit"));
CLLEAK_FIELDS(BaselineUse,
  REQUIRED(file, "the baseline's name"),
  REQUIRED(known, "findings that both have"),
  REQUIRED(fixed, "those that only the baseline has; without `related`, `processes` or `parts`"));
CLLEAK_FIELDS(Report,
  REQUIRED(verdict, "see [verdicts](reports.md#verdicts)"),
  REQUIRED(gaps, "a sentence for each thing that the audit missed"),
  ALWAYS(lost_records, "a gap is clleak's failure, not a process that died or is running"),
  ALWAYS(num_callers, "the most frames in a stack; 24 if absent"),
  ALWAYS(suppressed, "how many findings were suppressed whole"),
  ALWAYS(suppressions, "each rule"),
  REQUIRED(processes, "the program, and each process that loaded the layer, oldest first"),
  REQUIRED(findings,
    "those that were not accepted, by severity, then in the order of [their list](findings.md), "
    "then by bytes, count and site"),
  ALWAYS(absorbed,
    "`growth` that a leak at the same site explains, and a `crash` that a finding with "
    "`explains_death` does; they do not affect the verdict"),
  IF_SET(suppressed_findings, "those that were suppressed, and the suppressed paths of others"),
  IF_SET(baseline, "if there was one"));
// clang-format on

#undef CLLEAK_FIELDS
#undef NAMED
#undef REQUIRED
#undef ALWAYS
#undef IF_SET
#undef FLAT

// The counts that a finding has among its figures, though they are about other findings.
inline constexpr std::array accepted_counts = {
    Field{Presence::if_set, "suppressed", &Finding::suppressed,
          "the count on its other paths that rules accepted"},
    Field{Presence::if_set, "known", &Finding::known,
          "the count on its other paths that the baseline accepted"},
    Field<Finding, std::uint64_t>{Presence::if_set, "baseline", &Finding::count_in_baseline,
                                  "if it has `grown`, the count in the baseline"}};

}  // namespace clleak
