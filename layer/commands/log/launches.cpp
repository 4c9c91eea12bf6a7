#include "layer/commands/log/launches.hpp"

namespace clleak::layer {

// 0 for a launch that the program has waited for.
std::uint64_t Launches::shortfall_of(Index index, std::uint64_t waited_before) const {
  return index != 0 && counters::get(at(index).number) >= waited_before
             ? at(index).launch.shortfall()
             : 0;
}

void Launches::give_back(Index& index) {
  if (index == 0) return;
  counters::set(at(index).stamp, std::uint64_t{0});
  pool_.give_back(std::exchange(index, 0));
}

Launches::Record* Launches::add(const ledger::Launch& launch, std::uint64_t number,
                                std::uint64_t waited_before) {
  Site& site = sites_[{launch.stack, launch.kernel_name}];
  if (const std::uint64_t shortfall = shortfall_of(site.latest, waited_before);
      shortfall != 0 && shortfall > shortfall_of(site.suspect, waited_before)) {
    counters::set(at(site.latest).stamp, std::uint64_t{0});
    std::swap(site.latest, site.suspect);
  }
  if (site.latest != 0) {
    LedgerWriter::withdraw(at(site.latest));
  } else {
    site.latest = pool_.take();
    if (site.latest == 0) return nullptr;
  }
  Record& record = at(site.latest);
  counters::set(record.number, number);
  record.launch = launch;
  LedgerWriter::publish(record);
  return &record;
}

void Launches::take_back(Index stack, Index kernel_name) {
  if (const auto site = sites_.find({stack, kernel_name}); site != sites_.end())
    give_back(site->second.latest);
}

void Launches::copy_for(std::uint32_t failed_wait, const ledger::EnqueueSiteRecord& site,
                        std::uint64_t waited_before) {
  const auto known = sites_.find({site.stack, site.kernel_name});
  if (known == sites_.end()) return;
  const auto [latest, suspect] = known->second;
  const Index shown =
      shortfall_of(suspect, waited_before) > shortfall_of(latest, waited_before) ? suspect : latest;
  const Index copy = shown != 0 ? pool_.take() : 0;
  if (copy == 0) return;
  at(copy).failed_wait = failed_wait;
  at(copy).unwaited = site.unwaited;
  at(copy).launch = at(shown).launch;
  LedgerWriter::publish(at(copy));
}

void Launches::clear() {
  for (auto& [key, site] : sites_) {
    give_back(site.latest);
    give_back(site.suspect);
  }
  sites_.clear();
}

}  // namespace clleak::layer
