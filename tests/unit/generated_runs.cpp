#include "tests/unit/generated_runs.hpp"

#include <array>

namespace test {
namespace {

namespace ledger = clleak::ledger;

constexpr std::size_t functions_in_each_frame = 2;
constexpr std::size_t deepest_stack = 4;
constexpr std::array kernel_names = {"blur", "sharpen"};

std::string function_name(std::size_t depth, std::size_t which) {
  return "f" + std::to_string(depth) + "_" + std::to_string(which);
}

class ProcessGenerator {
 public:
  ProcessGenerator(Dice& dice, int pid) : dice_(dice) {
    snapshot_.audited = true;
    snapshot_.process.id = std::to_string(pid);
    snapshot_.process.pid = pid;
    snapshot_.process.ended = dice.below(5) == 0 ? clleak::Ending::signal : clleak::Ending::exit;
    snapshot_.process.commands = 100 + dice.below(1000);
    snapshot_.calls = 1000;
    snapshot_.alive_until = 60'000'000'000;  // so that a wait with no cause is long
    snapshot_.stacks.emplace_back();
    snapshot_.objects.emplace_back();
    for (ledger::Index name = 1; name <= kernel_names.size(); ++name)
      snapshot_.names[name] = kernel_names.at(name - 1);
    snapshot_.samples.resize(16);
    for (std::size_t i = 0; i < snapshot_.samples.size(); ++i) {
      ledger::SampleRecord& sample = snapshot_.samples[i];
      sample.by_calls = 1;
      sample.serial = i + 1;
      sample.time = i * 1000;
      sample.calls = snapshot_.calls * sample.serial / snapshot_.samples.size();
      sample.commands = snapshot_.process.commands * sample.serial / snapshot_.samples.size();
    }
  }

  clleak::Snapshot generate() {
    // Two contexts that the program has released, for the leaks to keep alive.
    for (int i = 0; i < 2; ++i) add_object(ledger::ObjectType::context, 0).references = 0;
    for (std::size_t n = 1 + dice_.below(5); n > 0; --n) add_leaks();
    for (std::size_t n = dice_.below(3); n > 0; --n) add_bad_calls();
    if (dice_.below(3) == 0) add_queue();
    vary_severities(dice_, snapshot_);
    return std::move(snapshot_);
  }

 private:
  // Python frames, because they need no debug information.
  ledger::Index add_stack(const char* call) {
    clleak::RawStack& stack = snapshot_.stacks.emplace_back();
    stack.call = call;
    for (std::size_t depth = 0, end = 1 + dice_.below(deepest_stack); depth < end; ++depth) {
      const std::string function = function_name(depth, dice_.below(functions_in_each_frame));
      stack.language_frames.push_back({function, "/" + function + ".py", {.line = 1}});
    }
    return static_cast<ledger::Index>(snapshot_.stacks.size() - 1);
  }

  ledger::Index any_kernel() {
    return static_cast<ledger::Index>(dice_.below(kernel_names.size() + 1));
  }

  ledger::ObjectRecord& add_object(ledger::ObjectType type, ledger::Index stack) {
    ledger::ObjectRecord& object = snapshot_.objects.emplace_back();
    object.sequence = 1;
    object.type = type;
    object.stack = stack;
    object.references = 1;
    return object;
  }

  void add_leaks() {
    const ledger::Index stack = add_stack("clCreateBuffer");
    const std::uint64_t leaked = std::array<std::uint64_t, 5>{0, 1, 1, 3, 150}.at(dice_.below(5));
    const std::uint64_t last_call = 1 + dice_.below(snapshot_.calls);
    const ledger::Index retain = dice_.below(3) == 0 ? add_stack("clRetainMemObject") : 0;
    for (std::uint64_t i = 0; i < leaked; ++i) {
      const auto index = static_cast<ledger::Index>(snapshot_.objects.size());
      ledger::ObjectRecord& object = add_object(ledger::ObjectType::buffer, stack);
      object.bytes = 64;
      object.call_number = 1 + dice_.below(last_call);
      object.time = static_cast<std::uint32_t>(object.call_number);
      object.kernel_name = any_kernel();
      object.keeps_alive = {static_cast<ledger::Index>(1 + dice_.below(2)), 0};
      if (retain == 0) continue;
      ++object.references;
      snapshot_.retain_history.push_back({1, index, retain, 0, 1, 0});
    }

    const std::uint64_t peak = dice_.below(3) == 0 ? 250 + dice_.below(100) : leaked;
    ledger::StackRecord& counts = snapshot_.stacks[stack].counts;
    counts.type = ledger::ObjectType::buffer;
    counts.created = counts.peak = {peak, peak * 64};
    counts.released = counts.created.less({leaked, leaked * 64});
    snapshot_.site_columns.at(stack) = {1, stack, 0};
    for (ledger::SampleRecord& sample : snapshot_.samples)
      sample.site_minima.at(stack) =
          static_cast<std::uint32_t>(peak * sample.serial / snapshot_.samples.size());
  }

  void add_bad_calls() {
    ledger::MisuseRecord misuse{};
    misuse.kind = ledger::Misuse::use_after_release;
    misuse.route = static_cast<ledger::Route>(dice_.below(4));
    misuse.type = misuse.expected = ledger::ObjectType::event;
    misuse.stack = add_stack("clEnqueueNDRangeKernel");
    misuse.released = add_stack("clReleaseEvent");
    misuse.kernel_name = any_kernel();
    misuse.objects = {1 + dice_.below(2), 0};
    misuse.times = 2 + dice_.below(2);
    snapshot_.misuses.push_back(misuse);

    ledger::HostMemoryRecord& fault = snapshot_.host_memory_faults.emplace_back();
    fault.reason = dice_.below(2) == 0 ? ledger::Reason::changed : ledger::Reason::read_again;
    fault.type = ledger::ObjectType::buffer;
    fault.stack = add_stack("clEnqueueWriteBuffer");
    fault.enqueued = add_stack("clEnqueueReadBuffer");
    fault.cases = misuse.objects;

    for (int i = 0; i < 2; ++i) {
      ledger::FreeInUseRecord& free = snapshot_.frees_in_use.emplace_back();
      free.type = ledger::ObjectType::svm;
      free.stack = add_stack("clSVMFree");
      free.objects = {1, 64 * dice_.below(2)};
      free.times = 1;
    }

    ledger::BlockingCallRecord& call = snapshot_.blocking_calls.emplace_back();
    call.stack = add_stack("clFinish");

    call.cause.stack = add_stack("clCreateUserEvent");
    for (std::size_t step = dice_.below(3); step-- > 0;)
      call.chain.at(step) = {add_stack("clEnqueueNDRangeKernel"), any_kernel()};
  }

  void add_queue() {
    clleak::QueueSnapshot& queue = snapshot_.queues.emplace_back();
    queue.index = 1;
    queue.record.queues = queue.record.in_order = 1;
    ledger::Load& load = queue.record.load;
    for (int i = 0; i < 2; ++i) {
      ledger::EnqueueSiteRecord& site = queue.sites.emplace_back();
      site.stack = add_stack("clEnqueueNDRangeKernel");
      site.kernel_name = any_kernel();
      site.enqueued = site.peak_depth = dice_.below(2) == 0 ? 10 : 12'000;
      load.enqueued += site.enqueued;
      snapshot_.user_event_waits.push_back({1, queue.index, add_stack("clCreateUserEvent"),
                                            site.stack, site.stack, 1,
                                            load.enqueued - site.enqueued, 1, 0, 0, 0});
    }
    load.depth.now = load.enqueued;
    load.depth.current = {load.enqueued, load.enqueued, 0};
    load.proven = load.peak_proven = load.peak_lead = {load.enqueued, 0};
    load.worst.peak = 1 + dice_.below(1'000'000);
    load.worst.enqueued = load.enqueued;
    snapshot_.all_queues = load;
  }

  Dice& dice_;
  clleak::Snapshot snapshot_;
};

}  // namespace

clleak::Snapshot generate_process(Dice& dice, int pid) {
  return ProcessGenerator(dice, pid).generate();
}

void vary_severities(Dice& dice, clleak::Snapshot& process) {
  for (ledger::FreeInUseRecord& free : process.frees_in_use)
    free.proof = static_cast<ledger::Proof>(dice.below(3));
  constexpr std::array causes = {ledger::Reason::none, ledger::Reason::user_event,
                                 ledger::Reason::unflushed};
  for (ledger::BlockingCallRecord& call : process.blocking_calls)
    call.reason = causes.at(dice.below(3));
  for (ledger::UserEventWaitRecord& wait : process.user_event_waits)
    wait.released = dice.below(2) == 0 ? 1 : 0;
}

std::string generate_rules(Dice& dice) {
  constexpr std::array kinds = {
      "*", "leak", "leak", "growth", "backlog", "use-after-release", "freed-in-use"};
  const auto function = [&](std::size_t depth) {
    return function_name(depth, dice.below(functions_in_each_frame));
  };
  std::string rules;
  for (std::size_t n = dice.below(4); n > 0; --n) {
    const std::array<std::string, 3> patterns = {function(dice.below(deepest_stack)),
                                                 kernel_names.at(dice.below(kernel_names.size())),
                                                 "* < " + function(0) + " < " + function(1)};
    rules.append(kinds.at(dice.below(kinds.size()))).append(":");
    rules.append(patterns.at(dice.below(patterns.size()))).append("\n");
  }
  return rules;
}

}  // namespace test
