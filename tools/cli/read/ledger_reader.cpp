#include "tools/cli/read/ledger_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "common/ledger/failure_words.hpp"
#include "common/platform/clock.hpp"
#include "common/platform/resident_memory.hpp"
#include "common/platform/signals.hpp"
#include "common/text/strings.hpp"
#include "tools/cli/read/build_id.hpp"
#include "tools/cli/read/input_file.hpp"
#include "tools/cli/read/ledger_file.hpp"
#include "tools/cli/read/ledger_files.hpp"
#include "tools/cli/read/ledger_memory.hpp"

namespace clleak {
namespace {

using ledger::in_use;
using ledger::Index;

class SnapshotBuilder {
 public:
  explicit SnapshotBuilder(const std::string& path)
      : path_(path), file_(path), header_(file_.header()) {}

  Snapshot build(bool with_objects) {
    if (with_objects) read_tables(snapshot_.retain_history, snapshot_.objects);
    std::vector<ledger::EnqueueSiteRecord> sites;
    std::vector<ledger::QueueRecord> queues;
    std::vector<ledger::MomentRecord> moments;
    read_tables(snapshot_.blocking_calls, snapshot_.misuses, snapshot_.frees_in_use,
                snapshot_.unflushed_waits, snapshot_.host_memory_faults, snapshot_.failures,
                snapshot_.samples, snapshot_.user_event_waits, sites, queues, snapshot_.last_uses,
                moments, snapshot_.tests, snapshot_.threads, snapshot_.launches);
    for (ledger::TestRecord& test : snapshot_.tests) test.name.back() = 0;
    const std::vector<ledger::HeapSiteRecord> heap_sites = read_heap();
    read_stacks(heap_sites);
    snapshot_.peak = header_.peak;
    add_moments(file_, moments, snapshot_);
    reconcile_peak(file_.header().peak, file_.live(), snapshot_);

    check_objects();
    keep_sound(snapshot_.retain_history, snapshot_.blocking_calls, snapshot_.misuses,
               snapshot_.frees_in_use, snapshot_.unflushed_waits, snapshot_.host_memory_faults,
               snapshot_.failures, snapshot_.samples, snapshot_.user_event_waits, sites,
               snapshot_.last_uses, snapshot_.launches);
    check_threads();
    std::erase_if(snapshot_.unflushed_waits, [](const auto& wait) { return wait.times == 0; });
    std::erase_if(snapshot_.host_memory_faults,
                  [](const auto& fault) { return fault.cases.count == 0; });
    std::erase_if(snapshot_.retain_history, [&](const auto& entry) {
      return !snapshot_.objects[entry.object].is_referenced();
    });
    std::ranges::sort(snapshot_.retain_history, {},
                      [](const auto& entry) { return std::pair(entry.object, entry.stack); });
    std::ranges::sort(snapshot_.samples, {}, &ledger::SampleRecord::serial);
    add_queues(queues, sites);
    add_lists_of_header();
    describe_process();
    return std::move(snapshot_);
  }

 private:
  template <class... Records>
  void read_tables(std::vector<Records>&... tables) {
    ((tables = file_.read_table<Records>()), ...);
  }

  // Drops the records that are not in use, and checks the others.
  void keep_sound(auto&... tables) {
    (std::erase_if(tables, [](const auto& record) { return !in_use(record.sequence); }), ...);
    (std::ranges::for_each(tables, [&](const auto& record) { check(record); }), ...);
  }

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

  void check_origin(std::initializer_list<Index> stacks, std::initializer_list<Index> names = {}) {
    for (const Index stack : stacks)
      file_.require(stack < snapshot_.stacks.size(), "a record names no stack");
    for (const Index name : names) {
      if (!snapshot_.names.contains(name)) snapshot_.names[name] = text(name);
    }
  }

  void check_types(auto... types) const {
    file_.require(((types < ObjectType::link) && ...), "an object has no known type");
  }

  void add_frame(const ledger::FrameRecord& frame, RawStack& stack) const {
    if (frame.function != 0) {
      stack.language_frames.push_back({text(frame.function), text(frame.module),
                                       std::bit_cast<ledger::SourcePosition>(frame.offset)});
    } else {
      file_.require(frame.module < snapshot_.modules.size(), "a frame names no module");
      stack.frames.push_back(frame);
    }
  }

  // Returns its sites. A column of theirs means something only if its reading was there both before
  // and after they were read.
  std::vector<ledger::HeapSiteRecord> read_heap() {
    HeapSnapshot& heap = snapshot_.heap;
    heap.state = header_.heap;
    file_.require(heap.state <= ledger::HeapState::sanitized, "its heap has no known state");
    std::vector<ledger::HeapReadingRecord> before;
    std::vector<ledger::HeapSiteRecord> sites;
    read_tables(before, sites, heap.readings);
    std::erase_if(heap.readings, [&](const ledger::HeapReadingRecord& reading) {
      return reading.column != ledger::HeapReadingRecord::no_column &&
             std::ranges::count(before, reading.serial, &ledger::HeapReadingRecord::serial) == 0;
    });
    keep_sound(heap.readings);
    std::ranges::sort(heap.readings, {}, &ledger::HeapReadingRecord::serial);
    std::erase_if(
        sites, [&](const auto& site) { return !in_use(site.sequence) || heap.readings.empty(); });
    return sites;
  }

  // `frames` are all of the ledger's.
  RawStack stack_of(const auto& record, std::span<const ledger::FrameRecord> frames) {
    frames_used_ += record.frame_count;
    file_.require(std::uint64_t{record.first_frame} + record.frame_count <= frames.size() &&
                      frames_used_ <= frames.size(),
                  "a stack is out of range");
    RawStack stack{text(record.call), {}, {}};
    for (const ledger::FrameRecord& frame : frames.subspan(record.first_frame, record.frame_count))
      add_frame(frame, stack);
    return stack;
  }

  void read_stacks(const std::vector<ledger::HeapSiteRecord>& heap_sites) {
    const auto stacks = file_.read_table<ledger::StackRecord>();
    snapshot_.open_stretch = file_.header().open_stretch;  // from just before the stacks
    const auto frames = file_.read_table<ledger::FrameRecord>();
    const auto modules = file_.read_table<ledger::ModuleRecord>();
    text_ = file_.read_table<ledger::TextByte>();
    for (const auto& module : modules) {
      const std::string id = text(module.build_id);
      snapshot_.modules.push_back({text(module.path), build_id_text(id.data(), id.size())});
    }
    for (ledger::StackRecord stack : stacks) {
      stack.add_owners_share();
      check_types(stack.type, stack.mapped_type);
      if (stack.late_type != ObjectType::link) check_types(stack.late_type);
      snapshot_.stacks.emplace_back(stack_of(stack, frames)).counts = stack;
      snapshot_.process.objects += stack.created.count;
    }
    for (const ledger::HeapSiteRecord& site : heap_sites) {
      file_.require(site.allocation.module < modules.size() && site.allocation.function == 0,
                    "a frame names no module");
      check_origin({site.previous_call});
      snapshot_.heap.sites.push_back({site, stack_of(site, frames)});
    }
    // A running process may have named a newer stack since the table's size was read.
    for (RawStack& stack : snapshot_.stacks) {
      for (Index* other : {&stack.counts.context_holder, &stack.counts.context_cache,
                           &stack.counts.abandoned_by}) {
        if (*other >= stacks.size()) *other = 0;
      }
    }
  }

  void check_objects() {
    for (ledger::ObjectRecord& object : snapshot_.objects) {
      if (object.type != ObjectType::link || object.references != 0) check_types(object.type);
      check_origin({object.stack, object.bytes != 0 ? object.last_use : 0},
                   {object.kernel(), object.name});
      for (Index& kept : object.keeps_alive) {
        if (kept < snapshot_.objects.size()) continue;
        file_.require(file_.live(), "an object keeps alive one that does not exist");
        kept = 0;  // made while the table was being read
      }
      if (object.is_referenced()) ++snapshot_.process.live_objects;
      if (object.references > 0 && object.ignored != 0) ++snapshot_.process.ignored_objects;
    }
  }

  void check(const ledger::RetainReleaseRecord& entry) {
    file_.require(entry.object < snapshot_.objects.size(), "a retain names no object");
    check_origin({entry.stack});
  }

  void check(const ledger::BlockingCallRecord& call) {
    file_.require(call.reason <= ledger::Reason::fork, "a wait has no known cause");
    check_origin({call.callbacks_event.stack}, {call.callbacks_event.kernel_name});
    check_types(call.type);
    check_origin({call.stack, call.awaited.stack, call.cause.stack},
                 {call.awaited.kernel_name, call.cause.kernel_name});
    for (const auto& command : call.chain) check_origin({command.stack}, {command.kernel_name});
  }

  void check(const ledger::MisuseRecord& misuse) {
    file_.require(misuse.kind <= ledger::Misuse::null_handle &&
                      misuse.route <= ledger::Route::kernel_argument &&
                      misuse.reason <= ledger::Reason::system_svm,
                  "a misuse has no known kind");
    check_types(misuse.type, misuse.expected);
    check_origin({misuse.stack, misuse.created, misuse.released, misuse.earlier_release},
                 {misuse.kernel_name, misuse.name});
  }

  void check(const ledger::FreeInUseRecord& free) {
    check_types(free.type);
    check_origin({free.stack, free.created, free.enqueued}, {free.kernel_name, free.name});
  }

  void check(const ledger::UnflushedWaitRecord& wait) {
    check_origin({wait.stack, wait.enqueued, wait.waited}, {wait.kernel_name});
  }

  void check(const ledger::HostMemoryRecord& fault) {
    file_.require(fault.reason <= ledger::Reason::freed_early,
                  "a fault with host memory has no known reason");
    check_types(fault.type);
    check_origin({fault.stack, fault.enqueued, fault.created, fault.mapped, fault.released},
                 {fault.kernel_name});
  }

  void check(const ledger::FailureRecord& failure) {
    const auto& [one, other] = failure.mismatch;
    check_types(failure.type, one.type, other.type);
    check_origin(
        {failure.stack, one.created, one.context_created, other.created, other.context_created},
        {failure.kernel_name, failure.device_name, failure.log});
  }

  void check(const ledger::LaunchRecord& record) {
    const ledger::Launch& launch = record.launch;
    file_.require(launch.dimensions <= launch.global_size.size() &&
                      launch.argument_count <= launch.memory.size(),
                  "a launch is out of range");
    check_origin({launch.stack}, {launch.kernel_name});
    for (const ledger::Launch::Argument& argument : launch.arguments()) {
      check_types(argument.type);
      check_origin({argument.created});
    }
  }

  void check_threads() {
    std::erase_if(snapshot_.threads, [](const auto& thread) { return thread.calls == 0; });
    for (const ledger::ThreadRecord& thread : snapshot_.threads) {
      check_origin({thread.call.stack, thread.polls.stack, thread.polls.command.stack},
                   {thread.polls.command.kernel_name});
      for (const ledger::RecentFailure& failure : {thread.first_failure, thread.last_failure})
        check_origin({failure.stack}, {failure.name, failure.log});
    }
    for (const std::string& name : split(text(header_.functions), '\0'))
      snapshot_.functions[ledger::CallState::function_called(name)] = name;
  }

  void check(const ledger::UserEventWaitRecord& wait) {
    check_origin({wait.created, wait.enqueued});
  }
  void check(const ledger::EnqueueSiteRecord& site) {
    check_origin({site.stack}, {site.kernel_name});
  }
  void check(const ledger::LastUseRecord& use) { check_origin({use.created, use.used}); }
  void check(const ledger::SampleRecord& /*it has only figures*/) {}
  void check(const ledger::HeapReadingRecord& reading) const {
    file_.require(reading.column < ledger::HeapReadingRecord::columns ||
                      reading.column == ledger::HeapReadingRecord::no_column,
                  "a reading of the heap is out of range");
  }

  void add_lists_of_header() {
    for (const ledger::LastArgument& argument : header_.last_arguments) {
      if (argument.created == 0) break;
      check_origin({snapshot_.last_arguments.emplace_back(argument).created});
    }
    file_.require(header_.warning_count <= header_.warnings.size(), "it has too many warnings");
    for (const auto& [message, stack] : std::span(header_.warnings).first(header_.warning_count)) {
      check_origin({stack});
      snapshot_.warnings.push_back({text(message), stack});
    }
    for (const Index name : header_.unknown_extensions) {
      if (name != 0) snapshot_.unknown_extensions.push_back(text(name));
    }
    for (const auto& [module, description] : header_.drivers) {
      if (description != 0) snapshot_.heap.drivers.push_back({text(module), text(description)});
    }
    const auto checked = [&](const auto& columns) {
      for (const ledger::Column& column : columns) check_origin({column.stack});
      return columns;
    };
    snapshot_.site_columns = checked(header_.site_column);
    snapshot_.memory_columns = checked(header_.memory_column);
    snapshot_.queue_columns = checked(header_.queue_column);
  }

  void add_queues(const std::vector<ledger::QueueRecord>& queues,
                  const std::vector<ledger::EnqueueSiteRecord>& sites) {
    std::map<Index, std::vector<ledger::EnqueueSiteRecord>> sites_by_queue;
    for (ledger::EnqueueSiteRecord site : sites) {
      file_.require(site.queue < queues.size(), "a command names no queue");
      site.peak_depth = std::max(site.peak_depth, site.depth);
      sites_by_queue[site.queue].push_back(site);
    }
    for (auto& [index, its_sites] : sites_by_queue) {
      const ledger::QueueRecord& queue = index == 0 ? header_.released_queues : queues[index];
      check_origin({queue.stack});
      if (index != 0 && !in_use(queue.sequence)) continue;
      snapshot_.queues.push_back({index, queue, std::move(its_sites)});
    }
    snapshot_.process.launches = header_.other_launches;
    for (const ledger::QueueRecord& queue : queues) {
      if (!in_use(queue.sequence)) continue;
      *snapshot_.process.launches += queue.launches;
      snapshot_.process.commands += queue.load.enqueued;
      snapshot_.depth += queue.load.depth.now;
      snapshot_.proven_depth += std::min(queue.load.proven.commands, queue.load.depth.now);
    }
  }

  // A process that makes no OpenCL call takes no sample, so a running one is measured from here.
  [[nodiscard]] std::uint64_t last_known_memory() const {
    // Its pid may be that of another namespace.
    if (file_.live() && has_mapped(header_.pid, path_))
      return resident_memory(std::to_string(header_.pid)).total;
    return snapshot_.samples.empty() ? 0 : snapshot_.samples.back().memory.total;
  }

  void describe_death(int signal, const char* name) {
    snapshot_.process.ended = Ending::signal;
    snapshot_.process.signal = signal;
    snapshot_.process.ended_by = name;
  }

  void describe_exit() {
    snapshot_.process.ended =
        header_.exit_caller == ledger::ExitCaller::driver ? Ending::driver_exit : Ending::exit;
  }

  void describe_detach() {
    using enum ledger::Detach;
    switch (header_.detach) {
      case not_on_this_system: break;
      case awaited: snapshot_.process.ended_by = ended_by::unknown; break;
      case after_exit_process: snapshot_.process.ended_by = ended_by::exit_process; break;
      case after_ctrl_c: return describe_death(signals::interrupt, ended_by::ctrl_c);
      case after_abort: return describe_death(signals::abort, ended_by::abort);
      case after_exit:
        return header_.exit_caller == ledger::ExitCaller::java_for_signal
                   ? describe_death(signals::interrupt, ended_by::ctrl_c)
                   : describe_exit();
    }
  }

  void describe_ending() {
    Process& process = snapshot_.process;
    process.ended = file_.live() ? Ending::running : Ending::no_exit_hook;
    if (header_.exited != 0) {
      describe_exit();
      process.status = header_.exit_status;
      if (header_.exit_caller == ledger::ExitCaller::java_for_signal)
        describe_death(header_.exit_status & 0x7f, "");
    }
    if (!file_.live()) describe_detach();
    const bool has_exit_time = header_.exited != 0 || header_.detach > ledger::Detach::awaited;
    snapshot_.alive_until = has_exit_time ? header_.exit_time : read_at_;
    snapshot_.end_is_unknown = process.ended == Ending::no_exit_hook && !has_exit_time;
    snapshot_.loader_shut_down = header_.loader_shut_down != 0;
    snapshot_.was_exiting = header_.exit_caller != ledger::ExitCaller::nobody;
    snapshot_.died_in_exit_with_leak_sanitizer = process.ended == Ending::no_exit_hook &&
                                                 snapshot_.was_exiting &&
                                                 header_.has_leak_sanitizer != 0;
  }

  [[nodiscard]] std::string failed_search() const {
    std::string text;
    for (const auto& [call, error] : {std::pair("clGetPlatformIDs", header_.platforms_error),
                                      std::pair("clGetDeviceIDs", header_.devices_error)}) {
      if (error != 0)
        text +=
            (text.empty() ? "" : ", and ") + failure_text(call, 0, error_name_and_number(error));
    }
    return text;
  }

  void describe_process() {
    Process& process = snapshot_.process;
    process.id = fmt::format("{:016x}", header_.id);
    process.pid = header_.pid;
    process.command = split(text(header_.command), '\0');
    process.host = text(header_.host);
    process.rank = text(header_.rank);
    describe_ending();
    snapshot_.has_quarantine = header_.has_quarantine != 0;
    snapshot_.was_giving_back = header_.threads_giving_back != 0;
    snapshot_.forked = header_.forked != 0;
    check_origin({header_.use_after_fork});
    snapshot_.use_after_fork = header_.use_after_fork;
    const auto limit = [](std::uint64_t value) {
      return value != ledger::no_limit ? std::optional(value) : std::nullopt;
    };
    snapshot_.max_in_flight = limit(header_.max_in_flight);
    snapshot_.max_held_bytes = limit(header_.max_held_bytes);
    process.peak.emplace().bytes = snapshot_.peak.bytes;
    // The peak of a running process may be later than the header, and the two must agree.
    if (header_.peak.bytes_with_held > std::max(header_.peak.bytes, snapshot_.peak.bytes))
      process.peak->bytes_with_held = header_.peak.bytes_with_held;
    snapshot_.all_queues = header_.all_queues;
    snapshot_.memory = last_known_memory();
    snapshot_.buffers_in_host_memory = header_.buffers_in_host_memory != 0;
    snapshot_.started = header_.started;
    snapshot_.start_time = header_.start_time;
    snapshot_.calls = file_.header().calls;
    snapshot_.lost = file_.header().lost;
    snapshot_.skipped = file_.header().skipped;
    snapshot_.growth_error = file_.header().growth_error;
    snapshot_.interrupted = file_.header().interrupted != 0;
    process.commands += header_.other_commands;
    snapshot_.audited = file_.header().contexts > 0 || (header_.forked != 0 && process.objects > 0);
    if (!snapshot_.audited) process.failed_search = failed_search();
  }

  std::string path_;
  BlameFileForMemory blame_{path_};
  LedgerFile file_;
  // Copied first, so the tables have all that it names. An exit meanwhile counts as running.
  const ledger::Header header_;
  // Likewise, so that a call which ends while the tables are read does not seem to last longer.
  const std::int64_t read_at_ = wall_clock_nanoseconds();
  std::vector<ledger::TextByte> text_;
  mutable std::uint64_t text_copied_ = 0;
  std::uint64_t frames_used_ = 0;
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
