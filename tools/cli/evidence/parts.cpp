#include "tools/cli/evidence/parts.hpp"

#include <utility>

#include "tools/cli/analysis/totals.hpp"

namespace clleak {

Related path_of(const Audit& audit, Role role, std::size_t process, ledger::Index stack,
                ledger::Amount amount, ledger::Index kernel_name) {
  const Snapshot& snapshot = audit.snapshots[process];
  Related path{role, amount.count, snapshot.stacks[stack].call, audit.stack(process, stack),
               amount.bytes};
  if (const std::string& kernel = snapshot.names.at(kernel_name); !kernel.empty())
    path.kernels = {kernel};
  return path;
}

Part part_of(const Audit& audit, std::size_t process, ledger::Index stack, ledger::Amount amount,
             ledger::Index kernel_name) {
  Part part;
  part.count = amount.count;
  part.bytes = amount.bytes;
  const Related& path =
      part.related.emplace_back(path_of(audit, Role::path, process, stack, amount, kernel_name));
  if (!path.call.empty()) part.calls = {path.call};
  part.kernels = path.kernels;
  part.processes = {process};
  return part;
}

void add_related(Part& part, Related path) {
  if (!path.stack.empty()) part.related.push_back(std::move(path));
}

Finding finding_of(const Audit& audit, Kind kind, Severity severity, ObjectType object,
                   std::vector<Part> parts) {
  Finding finding;
  finding.kind = kind;
  finding.severity = severity;
  finding.object = object;
  if (!parts.front().related.empty()) finding.stack = parts.front().related.front().stack;
  finding.parts = std::move(parts);
  add_up_parts(finding, audit.options.num_callers);
  return finding;
}

std::vector<Finding> findings_of(const Audit& audit, Kind kind, Severity severity,
                                 PartsBySite by_site) {
  std::vector<Finding> findings;
  findings.reserve(by_site.size());
  while (!by_site.empty()) {
    auto site = by_site.extract(by_site.begin());
    findings.push_back(
        finding_of(audit, kind, severity, site.key().second, std::move(site.mapped())));
  }
  return findings;
}

}  // namespace clleak
