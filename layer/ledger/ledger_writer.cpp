#include "layer/ledger/ledger_writer.hpp"

#include <algorithm>

#include "common/ledger/folder.hpp"
#include "common/platform/clock.hpp"
#include "common/platform/inlining.hpp"
#include "common/platform/processes.hpp"

namespace clleak::layer {

LedgerWriter::LedgerWriter(const std::string& folder)
    : LedgerWriter(folder, monotonic_nanoseconds()) {}

LedgerWriter::LedgerWriter(const std::string& folder, std::int64_t started)
    : file_(folder + "/" + run_file_name(this_process(), started, ledger_extension),
            ledger::chunk_offset(ledger::table_count)),
      header_(reinterpret_cast<ledger::Header*>(file_.first_part())) {
  // Record 0 of every table exists, so counting on "none" is harmless.
  for (std::size_t table = 0; table < ledger::table_count; ++table) {
    add_chunk(static_cast<ledger::Table>(table), file_.first_part() + ledger::chunk_offset(table));
    header_->record_count[table] = 1;
  }
  header_->started = static_cast<std::uint64_t>(started);
  header_->start_time = wall_clock_nanoseconds();
  header_->pid = this_process();
  header_->id = new_random_id();
  header_->version = ledger::version;
  order_stores();
  header_->magic = ledger::magic;
}

// The first chunk of each table lies in the file's first part.
LedgerWriter::~LedgerWriter() {
  for (std::size_t table = 0; table < ledger::table_count; ++table) {
    for (std::size_t i = 1; i < chunk_counts_[table]; ++i)
      GrowingFile::unmap_part(chunks_[table][i], ledger::chunk_bytes);
  }
}

void LedgerWriter::copy_to(int fd) const {
  const auto copy = [&](const void* part, std::size_t bytes) {
    write_without_signals(fd, {static_cast<const char*>(part), bytes});
  };
  copy(header_, ledger::header_bytes);
  std::array<std::size_t, ledger::table_count> copied{};
  for (const ledger::Table table : std::span(header_->chunk_owner).first(header_->chunk_count)) {
    const auto slot = static_cast<std::size_t>(table);
    copy(chunks_[slot][copied[slot]++], ledger::chunk_bytes);
  }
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
    if (header_->growth_error != 0 || header_->chunk_count == ledger::max_chunks) return 0;
    void* chunk = file_.add_part(ledger::chunk_bytes);
    if (chunk == nullptr) {
      header_->growth_error = errno;
      return 0;
    }
    add_chunk(table, chunk);
  }
  std::atomic_ref(header_->record_count[slot]).store(first + count);
  return first;
}

void LedgerWriter::add_chunk(ledger::Table table, void* chunk) {
  const std::uint32_t position = header_->chunk_count;
  const auto slot = static_cast<std::size_t>(table);
  chunks_[slot][chunk_counts_[slot]++] = chunk;
  header_->chunk_owner[position] = table;
  std::atomic_ref(header_->chunk_count).store(position + 1);
}

}  // namespace clleak::layer
