#include "layer/ledger/ledger_writer.hpp"

#include <algorithm>

#include "common/ledger/folder.hpp"
#include "common/platform/clock.hpp"
#include "common/platform/inlining.hpp"
#include "common/platform/mappings.hpp"
#include "common/platform/processes.hpp"
#include "common/platform/threads.hpp"

namespace clleak::layer {

LedgerWriter::LedgerWriter(const std::string& folder) {
  const NoCancellation no_cancellation;

  const std::int64_t started = monotonic_nanoseconds();
  path_ = folder + "/" + std::to_string(this_process()) + "-" + std::to_string(started) +
          ledger_extension;
  const UniqueFd file = open_file(path_, OpenFor::creating);
  if (!file) throw_system_error(folder);
  try {
    start(file);
  } catch (...) {
    remove_file(path_);
    unmap();
    throw;
  }
  header_->started = static_cast<std::uint64_t>(started);
  header_->pid = this_process();
  header_->version = ledger::version;
  order_stores();
  header_->magic = ledger::magic;
}

LedgerWriter::~LedgerWriter() { unmap(); }

void LedgerWriter::start(const UniqueFd& file) {
  // The mapping keeps the lock after the descriptor is closed.
  lock_file(file);
  header_ = static_cast<ledger::Header*>(map_new_part(file, 0, ledger::header_bytes));
  if (header_ == nullptr) throw_system_error(path_);
  // Record 0 of every table exists, so counting on "none" is harmless.
  for (std::size_t table = 0; table < ledger::table_count; ++table) {
    if (!add_chunk(static_cast<ledger::Table>(table))) throw_system_error(path_);
    header_->record_count[table] = 1;
  }
}

void LedgerWriter::unmap() {
  for (std::size_t table = 0; table < ledger::table_count; ++table) {
    for (std::size_t i = 0; i < chunk_counts_[table]; ++i)
      unmap_part(chunks_[table][i], ledger::chunk_bytes);
  }
  if (header_ != nullptr) unmap_part(header_, ledger::header_bytes);
}

ledger::Nanoseconds LedgerWriter::now() const {
  return static_cast<std::uint64_t>(monotonic_nanoseconds()) - header_->started;
}

CLLEAK_SIDE_PATH std::uint32_t LedgerWriter::tick(std::int64_t now) const {
  constexpr std::int64_t unit = nanoseconds_per_second / ledger::time_units_per_second;
  const auto started = static_cast<std::int64_t>(header_->started);
  // The coarse clock may lag a little behind `started`.
  const std::int64_t time = std::max<std::int64_t>(now - started, 0) / unit;
  recent_time_.store(static_cast<std::uint32_t>(time), std::memory_order_relaxed);
  next_tick_.store(started + (time + 1) * unit, std::memory_order_release);
  return static_cast<std::uint32_t>(time);
}

CLLEAK_SIDE_PATH Index LedgerWriter::append(ledger::Table table, Index count, Index per_chunk,
                                            Index capacity) {
  const auto slot = static_cast<std::size_t>(table);
  const std::lock_guard lock(mutex_);
  const Index first = header_->record_count[slot];
  if (count > capacity - first) return 0;
  while (chunk_counts_[slot] * per_chunk < first + count) {
    // One failure is final: retrying on every call would slow a program on a full disk.
    cannot_grow_ = cannot_grow_ || !add_chunk(table);
    if (cannot_grow_) return 0;
  }
  std::atomic_ref(header_->record_count[slot]).store(first + count);
  return first;
}

bool LedgerWriter::add_chunk(ledger::Table table) {
  const NoCancellation no_cancellation;
  const std::uint32_t position = header_->chunk_count;
  if (position == ledger::max_chunks) return false;
  void* chunk = map_new_part(open_file(path_, OpenFor::updating), ledger::chunk_offset(position),
                             ledger::chunk_bytes);
  if (chunk == nullptr) return false;
  const auto slot = static_cast<std::size_t>(table);
  chunks_[slot][chunk_counts_[slot]++] = chunk;
  header_->chunk_owner[position] = table;
  std::atomic_ref(header_->chunk_count).store(position + 1);
  return true;
}

}  // namespace clleak::layer
