#include "tools/cli/read/ledger_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "common/platform/clock.hpp"
#include "common/platform/mappings.hpp"
#include "common/text/strings.hpp"
#include "tools/cli/read/build_id.hpp"
#include "tools/cli/read/input_file.hpp"
#include "tools/cli/read/ledger_file.hpp"
#include "tools/cli/read/ledger_files.hpp"

namespace clleak {
namespace {

using ledger::BlockingCallRecord;
using ledger::Column;
using ledger::EnqueueSiteRecord;
using ledger::FailureRecord;
using ledger::FrameRecord;
using ledger::FreeInUseRecord;
using ledger::Header;
using ledger::HostMemoryRecord;
using ledger::in_use;
using ledger::Index;
using ledger::MisuseRecord;
using ledger::ModuleRecord;
using ledger::ObjectRecord;
using ledger::QueueRecord;
using ledger::RetainReleaseRecord;
using ledger::SampleRecord;
using ledger::StackRecord;
using ledger::TextByte;
using ledger::UnflushedWaitRecord;
using ledger::UserEventWaitRecord;

class SnapshotBuilder {
 public:
  explicit SnapshotBuilder(const std::string& path)
      : path_(path), file_(path), header_(file_.header()) {}

  Snapshot build(bool with_objects) {
    const auto retain_history =
        with_objects ? file_.read_table<RetainReleaseRecord>() : std::vector<RetainReleaseRecord>();
    if (with_objects) snapshot_.objects = file_.read_table<ObjectRecord>();
    const auto blocking_calls = file_.read_table<BlockingCallRecord>();
    const auto misuses = file_.read_table<MisuseRecord>();
    const auto frees = file_.read_table<FreeInUseRecord>();
    const auto unflushed_waits = file_.read_table<UnflushedWaitRecord>();
    const auto host_memory_faults = file_.read_table<HostMemoryRecord>();
    const auto failures = file_.read_table<FailureRecord>();
    const auto samples = file_.read_table<SampleRecord>();
    const auto user_event_waits = file_.read_table<UserEventWaitRecord>();
    const auto sites = file_.read_table<EnqueueSiteRecord>();
    const auto queues = file_.read_table<QueueRecord>();
    read_stacks();

    check_objects();
    add_retain_history(retain_history);
    add_blocking_calls(blocking_calls);
    add_misuses(misuses);
    add_frees_in_use(frees);
    add_unflushed_waits(unflushed_waits);
    add_host_memory_faults(host_memory_faults);
    add_failures(failures);
    add_last_arguments();
    add_queues(queues, sites);
    add_user_event_waits(user_event_waits);
    add_samples(samples);
    add_warnings();
    describe_process();
    return std::move(snapshot_);
  }

 private:
  [[nodiscard]] std::string text(Index index) const {
    if (index == 0) return {};
    std::uint32_t length = 0;
    const std::uint64_t start = std::uint64_t{index} + sizeof length;
    file_.require(start <= text_.size(), "a name is out of range");
    std::memcpy(&length, &text_[index], sizeof length);
    file_.require(length <= ledger::longest_text && start + length <= text_.size(),
                  "a name is out of range");
    // Records that all name one long text would otherwise make a small file fill the memory.
    text_copied_ += length;
    file_.require(text_copied_ <= std::uint64_t{1} << 31U, "its names are too long");
    return {reinterpret_cast<const char*>(text_.data()) + start, length};
  }

  void check_origin(Index stack, Index name) {
    file_.require(stack < snapshot_.stacks.size(), "a record names no stack");
    if (name != 0 && !snapshot_.names.contains(name)) snapshot_.names[name] = text(name);
  }

  void check_type(ObjectType type) const {
    file_.require(type < ObjectType::link, "an object has no known type");
  }

  void add_frame(const FrameRecord& frame, RawStack& stack) const {
    if (frame.python_function != 0) {
      stack.python_frames.push_back(
          {text(frame.python_function), text(frame.module), static_cast<int>(frame.offset)});
    } else {
      file_.require(frame.module < snapshot_.modules.size(), "a frame names no module");
      stack.frames.push_back(frame);
    }
  }

  void read_stacks() {
    const auto stacks = file_.read_table<StackRecord>();
    const auto frames = file_.read_table<FrameRecord>();
    const auto modules = file_.read_table<ModuleRecord>();
    text_ = file_.read_table<TextByte>();
    for (const auto& module : modules) {
      const std::string id = text(module.build_id);
      snapshot_.modules.push_back({text(module.path), build_id_text(id.data(), id.size())});
    }
    std::uint64_t frames_used = 0;
    for (StackRecord stack : stacks) {
      stack.add_owners_share();
      frames_used += stack.frame_count;
      file_.require(std::uint64_t{stack.first_frame} + stack.frame_count <= frames.size() &&
                        frames_used <= frames.size(),
                    "a stack is out of range");
      check_type(stack.type);
      check_type(stack.mapped_type);
      if (stack.late_type != ObjectType::link) check_type(stack.late_type);
      RawStack& raw = snapshot_.stacks.emplace_back(RawStack{text(stack.call), {}, {}, stack});
      for (const FrameRecord& frame :
           std::span(frames).subspan(stack.first_frame, stack.frame_count))
        add_frame(frame, raw);
      snapshot_.process.objects += stack.created.count;
    }
    // A running process may have named a newer stack since the table's size was read.
    for (RawStack& stack : snapshot_.stacks) {
      for (Index* other : {&stack.counts.context_holder, &stack.counts.abandoned_by}) {
        if (*other >= stacks.size()) *other = 0;
      }
    }
  }

  void check_objects() {
    for (ObjectRecord& object : snapshot_.objects) {
      if (object.type != ObjectType::link || object.references != 0) check_type(object.type);
      check_origin(object.stack, object.kernel_name);
      for (Index& kept : object.keeps_alive) {
        if (kept < snapshot_.objects.size()) continue;
        file_.require(file_.live(), "an object keeps alive one that does not exist");
        kept = 0;  // made while the table was being read
      }
      check_origin(0, object.name);
      if (object.is_referenced()) ++snapshot_.process.live_objects;
      if (object.references > 0 && object.ignored != 0) ++snapshot_.process.ignored_objects;
    }
  }

  void add_retain_history(const std::vector<RetainReleaseRecord>& retain_history) {
    for (const RetainReleaseRecord& entry : retain_history) {
      file_.require(entry.object < snapshot_.objects.size(), "a retain names no object");
      check_origin(entry.stack, 0);
      if (snapshot_.objects[entry.object].is_referenced())
        snapshot_.retain_history.push_back(entry);
    }
    std::ranges::sort(snapshot_.retain_history, {}, [](const RetainReleaseRecord& entry) {
      return std::pair(entry.object, entry.stack);
    });
  }

  void add_blocking_calls(const std::vector<BlockingCallRecord>& calls) {
    for (const BlockingCallRecord& call : calls) {
      if (!in_use(call.sequence)) continue;
      file_.require(call.reason <= ledger::Reason::fork, "a wait has no known cause");
      check_type(call.type);
      check_origin(call.stack, 0);
      for (const auto& command : {call.awaited, call.cause})
        check_origin(command.stack, command.kernel_name);
      for (const auto& command : call.chain) check_origin(command.stack, command.kernel_name);
      snapshot_.blocking_calls.push_back(call);
    }
  }

  void add_misuses(const std::vector<MisuseRecord>& misuses) {
    for (const MisuseRecord& misuse : misuses) {
      if (!in_use(misuse.sequence)) continue;
      file_.require(misuse.kind <= ledger::Misuse::null_handle &&
                        misuse.route <= ledger::Route::kernel_argument,
                    "a misuse has no known kind");
      check_type(misuse.type);
      check_type(misuse.expected);
      for (const Index stack :
           {misuse.stack, misuse.created, misuse.released, misuse.earlier_release})
        check_origin(stack, misuse.kernel_name);
      check_origin(0, misuse.name);
      snapshot_.misuses.push_back(misuse);
    }
  }

  void add_frees_in_use(const std::vector<FreeInUseRecord>& frees) {
    for (const FreeInUseRecord& free : frees) {
      if (!in_use(free.sequence)) continue;
      check_type(free.type);
      for (const Index stack : {free.stack, free.created, free.enqueued})
        check_origin(stack, free.kernel_name);
      check_origin(0, free.name);
      snapshot_.frees_in_use.push_back(free);
    }
  }

  void add_unflushed_waits(const std::vector<UnflushedWaitRecord>& waits) {
    for (const UnflushedWaitRecord& wait : waits) {
      if (wait.times == 0) continue;
      for (const Index stack : {wait.stack, wait.enqueued, wait.waited})
        check_origin(stack, wait.kernel_name);
      snapshot_.unflushed_waits.push_back(wait);
    }
  }

  void add_host_memory_faults(const std::vector<HostMemoryRecord>& faults) {
    for (const HostMemoryRecord& fault : faults) {
      if (!in_use(fault.sequence)) continue;
      file_.require(fault.reason <= ledger::Reason::released_mapping,
                    "a fault with host memory has no known reason");
      check_type(fault.type);
      for (const Index stack :
           {fault.stack, fault.earlier_read, fault.created, fault.mapped, fault.released})
        check_origin(stack, 0);
      snapshot_.host_memory_faults.push_back(fault);
    }
  }

  void add_failures(const std::vector<FailureRecord>& failures) {
    for (const FailureRecord& failure : failures) {
      if (!in_use(failure.sequence)) continue;
      check_type(failure.type);
      check_origin(failure.stack, failure.kernel_name);
      check_origin(0, failure.device_name);
      for (const FailureRecord::InContext& object : failure.mismatch) {
        check_type(object.type);
        check_origin(object.created, 0);
        check_origin(object.context_created, 0);
      }
      snapshot_.failures.push_back(failure);
    }
  }

  void add_last_arguments() {
    for (const ledger::LastArgument& argument : header_.last_arguments) {
      if (argument.created == 0) return;
      check_origin(argument.created, 0);
      snapshot_.last_arguments.push_back(argument);
    }
  }

  void add_warnings() {
    file_.require(header_.warning_count <= header_.warnings.size(), "it has too many warnings");
    for (const ledger::LiveWarning& warning :
         std::span(header_.warnings).first(header_.warning_count)) {
      check_origin(warning.stack, 0);
      snapshot_.warnings.push_back({text(warning.message), warning.stack});
    }
  }

  void add_queues(const std::vector<QueueRecord>& queues,
                  const std::vector<EnqueueSiteRecord>& sites) {
    std::map<Index, std::vector<EnqueueSiteRecord>> sites_by_queue;
    for (EnqueueSiteRecord site : sites) {
      if (!in_use(site.sequence)) continue;
      file_.require(site.queue < queues.size(), "a command names no queue");
      check_origin(site.stack, site.kernel_name);
      site.peak_depth = std::max(site.peak_depth, site.depth);
      sites_by_queue[site.queue].push_back(site);
    }
    for (auto& [index, its_sites] : sites_by_queue) {
      const QueueRecord& queue = index == 0 ? header_.released_queues : queues[index];
      check_origin(queue.stack, 0);
      if (index != 0 && !in_use(queue.sequence)) continue;
      snapshot_.queues.push_back({index, queue, std::move(its_sites)});
    }
    snapshot_.process.launches = header_.other_launches;
    for (const QueueRecord& queue : queues) {
      if (!in_use(queue.sequence)) continue;
      *snapshot_.process.launches += queue.launches;
      snapshot_.process.commands += queue.load.enqueued;
      snapshot_.depth += queue.load.depth.now;
      snapshot_.proven_depth += std::min(queue.load.proven.commands, queue.load.depth.now);
    }
  }

  void add_user_event_waits(const std::vector<UserEventWaitRecord>& user_event_waits) {
    for (const UserEventWaitRecord& wait : user_event_waits) {
      if (!in_use(wait.sequence)) continue;
      check_origin(wait.created, 0);
      check_origin(wait.enqueued, 0);
      snapshot_.user_event_waits.push_back(wait);
    }
  }

  void add_samples(const std::vector<SampleRecord>& samples) {
    std::ranges::copy_if(samples, std::back_inserter(snapshot_.samples), in_use,
                         &SampleRecord::sequence);
    std::ranges::sort(snapshot_.samples, {}, &SampleRecord::serial);
    snapshot_.site_columns = header_.site_column;
    snapshot_.memory_columns = header_.memory_column;
    snapshot_.queue_columns = header_.queue_column;
    for (const Column& column : header_.site_column) check_origin(column.stack, 0);
    for (const Column& column : header_.memory_column) check_origin(column.stack, 0);
    for (const Column& column : header_.queue_column) check_origin(column.stack, 0);
  }

  // A process that makes no OpenCL call takes no sample, so a running one is measured from here.
  [[nodiscard]] std::uint64_t last_known_memory() const {
    // Its pid may be that of another namespace.
    if (file_.live() && has_mapped(header_.pid, path_)) {
      return resident_memory(std::to_string(header_.pid)).total;
    }
    return snapshot_.samples.empty() ? 0 : snapshot_.samples.back().memory.total;
  }

  void describe_process() {
    Process& process = snapshot_.process;
    process.pid = header_.pid;
    process.command = split(text(header_.command), '\0');
    process.host = text(header_.host);
    process.rank = text(header_.rank);
    process.ended = file_.live() ? Ending::running : Ending::no_exit_hook;
    if (header_.exited != 0) {
      process.ended = Ending::exit;
      process.status = header_.exit_status;
    }
    snapshot_.alive_until = header_.exited != 0 ? header_.exit_time : read_at_;
    snapshot_.end_is_unknown = process.ended == Ending::no_exit_hook;
    snapshot_.id = fmt::format("{:016x}", header_.id);
    snapshot_.forked = header_.forked != 0;
    check_origin(header_.use_after_fork, 0);
    snapshot_.use_after_fork = header_.use_after_fork;
    snapshot_.sample_error = header_.sample_error;
    const auto limit = [](std::uint64_t value) {
      return value != ledger::no_limit ? std::optional(value) : std::nullopt;
    };
    snapshot_.max_in_flight = limit(header_.max_in_flight);
    snapshot_.max_held_bytes = limit(header_.max_held_bytes);
    for (const Index name : header_.unknown_extensions) {
      if (name != 0) snapshot_.unknown_extensions.push_back(text(name));
    }
    snapshot_.peak = header_.peak;
    process.peak = Peak{header_.peak.bytes, {}};
    snapshot_.all_queues = header_.all_queues;
    snapshot_.memory = last_known_memory();
    snapshot_.buffers_in_host_memory = header_.buffers_in_host_memory != 0;
    snapshot_.started = header_.started;
    snapshot_.calls = file_.header().calls;
    snapshot_.lost = file_.header().lost;
    snapshot_.skipped = file_.header().skipped;
    snapshot_.growth_error = file_.header().growth_error;
    snapshot_.interrupted = file_.header().interrupted != 0;
    process.commands += header_.other_commands;
    snapshot_.audited = file_.header().contexts > 0 || (header_.forked != 0 && process.objects > 0);
  }

  std::string path_;
  BlameFileForMemory blame_{path_};
  LedgerFile file_;
  // Copied first, so the tables have all that it names, and a process that exits meanwhile counts
  // as running.
  const Header header_;
  // Likewise, so that a call which ends while the tables are read does not seem to last longer.
  const std::int64_t read_at_ = wall_clock_nanoseconds();
  std::vector<TextByte> text_;
  mutable std::uint64_t text_copied_ = 0;
  Snapshot snapshot_;
};

}  // namespace

bool looks_like_ledger(const std::string& path) {
  std::array<char, ledger::magic.size()> start{};
  const UniqueFd file = open_file(path, OpenFor::reading);
  return path.ends_with(ledger_extension) ||
         (read_at(file, 0, std::as_writable_bytes(std::span(start))) > 0 && start == ledger::magic);
}

Snapshot read_ledger(const std::string& path) { return SnapshotBuilder(path).build(true); }

Snapshot read_totals(const std::string& path) { return SnapshotBuilder(path).build(false); }

Snapshot snapshot_without_ledger(int pid, int error) {
  Snapshot snapshot;
  snapshot.process.pid = pid;
  snapshot.missing_ledger =
      fmt::format("process {} could not be recorded: {}", pid, error_text(error));
  return snapshot;
}

}  // namespace clleak
