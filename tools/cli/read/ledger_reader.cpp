#include "tools/cli/read/ledger_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <span>
#include <stdexcept>

#include "clleak/shared/run_protocol.hpp"
#include "clleak/shared/text.hpp"

namespace clleak {
namespace {

using namespace ledger;

// Reads rather than maps, so that a file that shrinks is an error and not a SIGBUS.
class LedgerFile {
 public:
  explicit LedgerFile(const std::string& path)
      : path_(path), file_(open_file(path, O_RDONLY | O_NONBLOCK)) {
    if (!file_) throw_system_error("cannot read " + path);
    live_ = is_locked(file_);
    read_header();
  }

  [[nodiscard]] const Header& header() const { return header_; }
  [[nodiscard]] bool live() const { return live_; }

  void require(bool condition, std::string_view fault) const {
    if (!condition) throw std::runtime_error(fmt::format("{} is damaged: {}", path_, fault));
  }

  // Takes the table's size afresh. Read a table after those that refer to it, and it will hold
  // every record that they name even if the process is running.
  template <class Record>
  std::vector<Record> read_table() {
    read_header();
    const Index count = header_.record_count[static_cast<std::size_t>(Record::table)];
    require(count >= 1 && count <= Record::capacity, "a table has an impossible size");
    std::vector<Record> records;
    records.reserve(count);
    for (std::size_t chunk = 0; chunk < header_.chunk_count && records.size() < count; ++chunk) {
      if (header_.chunk_owner[chunk] != Record::table) continue;
      const std::size_t first = records.size();
      records.resize(std::min<std::size_t>(count, first + records_per_chunk<Record>));
      read_records(chunk_offset(chunk), std::span(records).subspan(first));
    }
    require(records.size() == count, "a table is larger than its chunks");
    return records;
  }

 private:
  template <class Value>
  void read(std::uint64_t offset, std::span<Value> values) const {
    const ssize_t got =
        ::pread(file_.get(), values.data(), values.size_bytes(), static_cast<off_t>(offset));
    if (got < 0) throw_system_error("cannot read " + path_);
    require(static_cast<std::size_t>(got) == values.size_bytes(), "it is cut short");
  }

  template <class Record>
  void read_records(std::uint64_t offset, std::span<Record> records) const {
    read(offset, records);
    if constexpr (requires { Record::sequence; }) {
      if (live_) reread_changed(offset, records);
      for (Record& record : records) {
        if (!in_use(record.sequence)) record = {};
      }
    }
  }

  // A copy is whole if the sequence number is still the same afterwards. A record that keeps being
  // reused belongs to something too short-lived to matter.
  template <class Record>
  void reread_changed(std::uint64_t offset, std::span<Record> records) const {
    constexpr int tries = 3;
    std::vector<Record> later(records.size());
    std::vector<bool> whole(records.size());
    for (int attempt = 1; attempt <= tries; ++attempt) {
      read(offset, std::span(later));
      for (std::size_t i = 0; i < records.size(); ++i) {
        whole[i] = whole[i] || records[i].sequence == later[i].sequence;
        if (!whole[i]) records[i] = attempt < tries ? later[i] : Record{};
      }
      if (std::find(whole.begin(), whole.end(), false) == whole.end()) return;
    }
  }

  void read_header() {
    read(0, std::span(&header_, 1));
    require(header_.magic == magic, "it does not start as a ledger does");
    if (header_.version != version) {
      throw std::runtime_error(fmt::format(
          "{} is a version {} ledger and this clleak reads version {}; use the clleak that came "
          "with the layer",
          path_, header_.version, version));
    }
    require(header_.chunk_count <= max_chunks, "it has too many chunks");
  }

  std::string path_;
  UniqueFd file_;
  Header header_{};
  bool live_ = false;
};

class SnapshotBuilder {
 public:
  explicit SnapshotBuilder(const std::string& path) : file_(path) {}

  Snapshot build() {
    // Taken first: a process that exits while it is being read was running for part of the copy.
    const bool exited = file_.header().exited != 0;
    snapshot_.objects = file_.read_table<ObjectRecord>();
    const auto sites = file_.read_table<EnqueueSiteRecord>();
    const auto queues = file_.read_table<QueueRecord>();
    const auto stacks = file_.read_table<StackRecord>();
    const auto frames = file_.read_table<FrameRecord>();
    const auto modules = file_.read_table<ModuleRecord>();
    text_ = file_.read_table<TextByte>();

    for (const auto& module : modules) {
      snapshot_.modules.push_back({text(module.path), text(module.build_id)});
    }
    add_stacks(stacks, frames);
    check_objects();
    add_queues(queues, sites);
    describe_process(exited);
    return std::move(snapshot_);
  }

 private:
  [[nodiscard]] std::string text(Index index) const {
    if (index == 0) return {};
    std::uint32_t length = 0;
    const std::uint64_t start = std::uint64_t{index} + sizeof length;
    file_.require(start <= text_.size(), "a name is out of range");
    std::memcpy(&length, &text_[index], sizeof length);
    file_.require(start + length <= text_.size(), "a name is out of range");
    return {reinterpret_cast<const char*>(text_.data()) + start, length};
  }

  void check_origin(Index stack, Index kernel_name) {
    file_.require(stack < snapshot_.stacks.size(), "a record names no stack");
    if (kernel_name != 0 && !snapshot_.kernel_names.contains(kernel_name)) {
      snapshot_.kernel_names[kernel_name] = text(kernel_name);
    }
  }

  void add_stacks(const std::vector<StackRecord>& stacks, const std::vector<FrameRecord>& frames) {
    for (const FrameRecord& frame : frames) {
      file_.require(frame.module < snapshot_.modules.size(), "a frame names no module");
    }
    for (const StackRecord& stack : stacks) {
      file_.require(std::uint64_t{stack.first_frame} + stack.frame_count <= frames.size(),
                    "a stack is out of range");
      const auto first = frames.begin() + stack.first_frame;
      snapshot_.stacks.push_back(
          {text(stack.call), {first, first + stack.frame_count}, stack.objects, stack.commands});
      snapshot_.process.objects += stack.objects;
      snapshot_.process.commands += stack.commands;
    }
  }

  void check_objects() {
    for (ObjectRecord& object : snapshot_.objects) {
      const bool is_link = object.type == ObjectType::link;
      file_.require(object.type < ObjectType::link || (is_link && object.references == 0),
                    "an object has no known type");
      check_origin(object.stack, object.kernel_name);
      for (Index& kept : object.keeps_alive) {
        if (kept < snapshot_.objects.size()) continue;
        file_.require(file_.live(), "an object keeps alive one that does not exist");
        kept = 0;  // made while the table was being read
      }
      if (is_held(object)) ++snapshot_.process.live_objects;
    }
  }

  void add_queues(const std::vector<QueueRecord>& queues,
                  const std::vector<EnqueueSiteRecord>& sites) {
    std::map<Index, std::vector<EnqueueSiteRecord>> sites_by_queue;
    for (const EnqueueSiteRecord& site : sites) {
      if (!in_use(site.sequence)) continue;
      file_.require(site.queue < queues.size(), "a command names no queue");
      check_origin(site.stack, site.kernel_name);
      sites_by_queue[site.queue].push_back(site);
    }
    for (auto& [index, its_sites] : sites_by_queue) {
      check_origin(queues[index].stack, 0);
      if (in_use(queues[index].sequence))
        snapshot_.queues.push_back({queues[index], std::move(its_sites)});
    }
  }

  void describe_process(bool exited) {
    const Header& header = file_.header();
    Process& process = snapshot_.process;
    process.pid = header.pid;
    process.command = split(text(header.command), '\0');
    process.ended = file_.live() ? Ending::running : Ending::no_exit_hook;
    if (exited) {
      process.ended = Ending::exit;
      process.status = header.exit_status;
    }
    snapshot_.started = header.started;
    snapshot_.ticks = header.ticks;
    snapshot_.lost = header.lost;
    snapshot_.audited = header.contexts > 0 || (header.forked != 0 && process.objects > 0);
  }

  LedgerFile file_;
  std::vector<TextByte> text_;
  Snapshot snapshot_;
};

}  // namespace

bool looks_like_ledger(const std::string& path) {
  std::array<char, magic.size()> start{};
  const UniqueFd file = open_file(path, O_RDONLY | O_NONBLOCK);
  return path.ends_with(ledger_extension) ||
         (::pread(file.get(), start.data(), start.size(), 0) > 0 && start == magic);
}

Snapshot read_ledger(const std::string& path) { return SnapshotBuilder(path).build(); }

Snapshot snapshot_without_ledger(int pid, int error) {
  Snapshot snapshot;
  snapshot.process.pid = pid;
  snapshot.missing_ledger =
      fmt::format("process {} could not be recorded: {}", pid, error_text(error));
  return snapshot;
}

}  // namespace clleak
