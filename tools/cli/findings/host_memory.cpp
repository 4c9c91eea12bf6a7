// host-memory: host memory that a command or a buffer still needed was changed, reused or shared.
#include <algorithm>

#include "tools/cli/evidence/deaths.hpp"
#include "tools/cli/evidence/parts.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak::kinds::host_memory {
namespace {

Reason reason_of(const Evidence& evidence) {
  return evidence.reason ? evidence.reason->known().value_or(Reason::none) : Reason::none;
}

// The harm, and the advice.
std::pair<const char*, const char*> remedy_for(Reason reason) {
  const char* const wrong_data =
      "The device may get the wrong data: a driver can read the source at any time until the write "
      "has finished.";
  switch (reason) {
    case Reason::changed_on_stack:
      return {wrong_data,
              "Make the write blocking, or wait for it before the variable changes or its function "
              "returns."};
    case Reason::read_again:
      return {
          "Code that used the first result may have seen old values: a read's data is there only "
          "after a wait.",
          "Wait for each read before you use its result, or make it blocking. "
          "To keep several under way, give each its own memory."};
    case Reason::overlap:
      return {"The result is undefined, since a driver may keep a separate copy for each object.",
              "Release the older object before its memory is freed or used for another. "
              "For parts of one block, make one buffer, and sub-buffers of that."};
    case Reason::released_mapping:
      return {
          "The driver may already have freed the mapped memory, since it belongs to the object.",
          "Keep the object for as long as its pointer is used, then unmap it, and release it "
          "last."};
    case Reason::freed_early:
      return {
          "The device may read or write memory that has gone to other uses, and so corrupt data or "
          "crash.",
          "Wait for the command before you free its memory. "
          "Or free it in a callback: the event's, or the object's destructor callback."};
    default:
      return {wrong_data,
              "Keep the source as it is until the write's event has completed, or make the write "
              "blocking."};
  }
}

}  // namespace

std::vector<Part> find(const Audit& audit) {
  return parts_from(
      audit, &Snapshot::host_memory_faults, [&](std::size_t process, const auto& fault) {
        Part part = part_of(audit, process, fault.stack, fault.type, fault.cases);
        part.reason = fault.reason;
        if (fault.is_harmless != 0) part.severity = Severity::note;
        for (const auto& [role, stack] :
             {std::pair(Role::created, fault.created), std::pair(Role::mapped, fault.mapped),
              std::pair(Role::released, fault.released)})
          add_related(part, path_of(audit, role, process, stack, {fault.cases.count, 0}));
        add_related(part, path_of(audit, Role::enqueued, process, fault.enqueued,
                                  {fault.cases.count, 0}, fault.kernel_name));
        // The harm to the heap lasts, so it may kill at any later call.
        if (fault.reason == Reason::freed_early && explains_death(audit, process, UINT64_MAX))
          part.figures[Figure::explains_death] = 1;
        return part;
      });
}

Explanation explain(const Finding& finding) {
  const Reason reason = reason_of(finding);
  const auto [harm, advice] = remedy_for(reason);
  const std::string cases =
      reason == Reason::overlap
          ? amount_of(finding)
          : amount(finding.count, reason == Reason::freed_early ? "free" : "transfer",
                   finding.bytes);
  Explanation words{host_memory_fault(reason),
                    {{Label::effect, harm}, {Label::memory, "affected: " + cases}},
                    advice};
  if (finding.severity == Severity::note) {
    words.summary += reason == Reason::overlap ? ", though none is known to write to it"
                                               : ", but each reads the same data";
  }
  const auto other = std::ranges::find_if(
      finding.parts, [&](const Part& part) { return reason_of(part) != reason; });
  if (other != finding.parts.end())
    words.details.push_back({Label::caveat, std::string("This line also has another fault: ") +
                                                host_memory_fault(reason_of(*other)) + "."});
  return words;
}

const Traits traits = {.enqueued = {Label::cause, "the earlier read is"}};

}  // namespace clleak::kinds::host_memory
