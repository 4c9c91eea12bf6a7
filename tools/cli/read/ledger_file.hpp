// Copies whole records out of a ledger that a process may still be writing.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "common/ledger/folder.hpp"
#include "common/ledger/layout.hpp"
#include "common/platform/fences.hpp"
#include "common/platform/files.hpp"
#include "tools/cli/read/ledger_packing.hpp"

namespace clleak {

// Reads rather than maps, so that a file that shrinks is an error and not a SIGBUS.
class LedgerFile {
 public:
  explicit LedgerFile(const std::string& path)
      : path_(path), file_(open_file(path, OpenFor::reading)) {
    if (!file_) throw_system_error("cannot read " + path);
    live_ = is_locked(file_);
    unpacked_ = unpack_ledger(file_);
    read_header();
  }

  [[nodiscard]] const ledger::Header& header() const { return header_; }
  [[nodiscard]] bool live() const { return live_; }

  void require(bool condition, std::string_view fault) const {
    if (!condition) throw std::runtime_error(fmt::format("{} is damaged: {}", path_, fault));
  }

  // Takes the table's size afresh. Read a table after those that refer to it, and it will hold
  // every record that they name even if the process is running.
  template <class Record>
  std::vector<Record> read_table() {
    read_header();
    const ledger::Index count = header_.record_count[static_cast<std::size_t>(Record::table)];
    require(count >= 1 && count <= Record::capacity, "a table has an impossible size");
    require(count <= std::uint64_t{header_.chunk_count} * ledger::records_per_chunk<Record>,
            "a table is larger than its chunks");
    std::vector<Record> records;
    records.reserve(count);
    for (std::size_t chunk = 0; chunk < header_.chunk_count && records.size() < count; ++chunk) {
      if (header_.chunk_owner[chunk] != Record::table) continue;
      const std::size_t first = records.size();
      records.resize(std::min<std::size_t>(count, first + ledger::records_per_chunk<Record>));
      read_records(ledger::chunk_offset(chunk), std::span(records).subspan(first));
    }
    require(records.size() == count, "a table is larger than its chunks");
    return records;
  }

 private:
  template <class Value>
  void read(std::uint64_t offset, std::span<Value> values) const {
    if (unpacked_) {
      require(offset + values.size_bytes() <= unpacked_->size(), "it is cut short");
      unpacked_->copy(reinterpret_cast<char*>(values.data()), values.size_bytes(), offset);
      return;
    }
    const std::int64_t got = read_at(file_, offset, std::as_writable_bytes(values));
    order_loads();
    if (got < 0) throw_system_error("cannot read " + path_);
    require(static_cast<std::size_t>(got) == values.size_bytes(), "it is cut short");
  }

  template <class Record>
  void read_records(std::uint64_t offset, std::span<Record> records) const {
    read(offset, records);
    if constexpr (requires { Record::sequence; }) {
      if (live_) reread_changed(offset, records);
      for (Record& record : records) {
        if (!ledger::in_use(record.sequence)) record = {};
      }
    }
  }

  // This is the reading side of a seqlock: a copy is whole if the sequence number was the same in
  // the reads before and after it. Its own number will not do, since one read keeps no order. A
  // record that keeps being reused belongs to something too short-lived to matter.
  template <class Record>
  void reread_changed(std::uint64_t offset, std::span<Record> records) const {
    constexpr int tries = 3;
    std::vector<Record> before(records.begin(), records.end());
    std::vector<Record> copy(records.size());
    std::vector<Record> after(records.size());
    std::vector<bool> whole(records.size());
    for (int attempt = 0; attempt < tries; ++attempt) {
      read(offset, std::span(copy));
      read(offset, std::span(after));
      for (std::size_t i = 0; i < records.size(); ++i) {
        if (whole[i]) continue;
        whole[i] = before[i].sequence == after[i].sequence;
        records[i] = whole[i] ? copy[i] : Record{};
      }
      if (std::find(whole.begin(), whole.end(), false) == whole.end()) return;
      before.swap(after);
    }
  }

  void read_header() {
    read(0, std::span(&header_, 1));
    require(header_.magic == ledger::magic, "it does not start as a ledger does");
    if (header_.version != ledger::version) {
      throw std::runtime_error(fmt::format(
          "{} is a version {} ledger and this clleak reads version {}; use the clleak that came "
          "with the layer",
          path_, header_.version, ledger::version));
    }
    require(header_.chunk_count <= ledger::max_chunks, "it has too many chunks");
  }

  std::string path_;
  UniqueFd file_;
  std::optional<std::string> unpacked_;
  ledger::Header header_{};
  bool live_ = false;
};

}  // namespace clleak
