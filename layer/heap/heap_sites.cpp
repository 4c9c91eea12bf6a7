#include "layer/heap/heap_sites.hpp"

#include <algorithm>
#include <utility>

namespace clleak::layer {

using ledger::HeapSiteRecord;

// Other code may have the addresses of a plug-in that has been closed.
std::shared_ptr<HeapSite> HeapSites::find(std::uint64_t key) const {
  const auto [first, end] = sites_.equal_range(key);
  const auto found = std::find_if(
      first, end, [](const auto& entry) { return entry.second->plugins.are_loaded(); });
  return found != end ? found->second : nullptr;
}

std::shared_ptr<HeapSite> HeapSites::add(std::uint64_t key, std::shared_ptr<HeapSite> site) {
  if (std::shared_ptr<HeapSite> known = find(key)) return known;
  if (sites_.size() >= most_before_sweep_) {
    std::erase_if(sites_, [](const auto& entry) {
      return entry.second.use_count() == 1 && entry.second->record == 0;
    });
    most_before_sweep_ = sites_.size() + sites_.size() / 2 + 512;
  }
  return sites_.emplace(key, std::move(site))->second;
}

bool HeapSites::is_crowded() const {
  return ledger_.size<HeapSiteRecord>() > HeapSiteRecord::capacity / 4;
}

void HeapSites::give_to_driver(AddressRange module) {
  for (const auto& [key, site] : sites_) {
    if (!module.contains(site->early_caller)) continue;
    site->owner = ledger::HeapOwner::driver;
    site->frames.clear();
    if (std::exchange(site->allocator, nullptr) != nullptr && site->record != 0)
      LedgerWriter::withdraw(ledger_.at<HeapSiteRecord>(std::exchange(site->record, 0)));
  }
}

void HeapSites::add_record(HeapSite& site) {
  const auto count = static_cast<Index>(site.frames.size());
  const Index index = ledger_.append<HeapSiteRecord>();
  const Index first_frame = index != 0 ? ledger_.append<ledger::FrameRecord>(count) : 0;
  if (first_frame == 0) return ledger_.count_loss(ledger::Loss::heap);
  for (Index i = 0; i < count; ++i)
    ledger_.at<ledger::FrameRecord>(first_frame + i) = site.frames[i];
  site.frames = std::vector<ledger::FrameRecord>();

  auto& record = ledger_.at<HeapSiteRecord>(site.record = index);
  record.owner = site.owner;
  record.is_mapping = site.is_mapping ? 1 : 0;
  const char* call = site.function != nullptr ? site.function->name : site.allocator;
  record.call = call != nullptr ? names_.intern(call) : 0;
  record.first_frame = first_frame;
  record.frame_count = count;
  record.allocation.module = site.module;
  record.first_tick = site.tally.last_tick;
  LedgerWriter::publish(record);
}

void HeapSites::write_tally(HeapSite& site, std::uint32_t column) {
  const HeapSite::Tally& tally = site.tally;
  auto& record = ledger_.at<HeapSiteRecord>(site.record);
  if (column != ledger::HeapReadingRecord::no_column)
    record.kibibytes.at(column) = static_cast<std::uint32_t>(tally.bytes >> 10U);
  record.last_tick = std::max(record.last_tick, tally.last_tick);
  if (tally.bytes <= record.most_bytes) return;
  record.most_bytes = tally.bytes;
  record.blocks = tally.blocks;
  record.allocation.offset = tally.offset;
  record.previous_call = site.previous_call;
  if (site.function != nullptr) record.calls = site.function->calls();
}

void HeapSites::write_tallies(std::uint32_t column) {
  for (const auto& [key, site] : sites_) {
    if (site->record == 0 && site->tally.has_lasted &&
        column != ledger::HeapReadingRecord::no_column)
      add_record(*site);
    if (site->record != 0) write_tally(*site, column);
    site->tally = {};
  }
}

}  // namespace clleak::layer
