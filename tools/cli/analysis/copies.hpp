// A process may be in several inputs of a merge: in two snapshots, or in a report and in an earlier
// merge of that. It must count once, by its latest record.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "tools/cli/model/report.hpp"

namespace clleak {

// For each process's id, the draft that has its latest record.
using LatestRecords = std::map<std::string, const Draft*>;
LatestRecords latest_records(const std::vector<Draft>& drafts);

// Takes out what the draft says of those of its processes: their parts, the hits that these gave
// rules, and their gaps. The processes themselves stay, so that the indexes hold.
void drop_evidence_of(const std::set<std::size_t>& processes, Draft& draft);

}  // namespace clleak
