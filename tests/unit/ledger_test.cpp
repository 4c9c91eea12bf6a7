#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "tests/support/catch.hpp"
#include "tests/unit/recording.hpp"
#include "tools/cli/findings/audit_report.hpp"
#include "tools/cli/output/json_report.hpp"
#include "tools/cli/output/text_report.hpp"
#include "tools/cli/read/ledger_packing.hpp"
#include "tools/cli/read/saved_report.hpp"

using namespace clleak;
using namespace clleak::layer;
using namespace test;

namespace {

constexpr const char* create = "clCreateBuffer";

Index intern(Stacks& stacks, const char* call, const std::vector<std::size_t>& frames) {
  std::vector<void*> addresses(frames.size());
  std::ranges::transform(frames, addresses.begin(), fake_address);
  return stacks.intern(call, addresses);
}

// The path of a finished ledger with something in every table.
std::string write_sample(Recording& recording) {
  Recorder& recorder = *recording.recorder;
  // In the C library, whose symbols are quick to read.
  std::array<void*, 3> frames = {static_cast<char*>(find_global_symbol("getenv")) + 1,
                                 fake_address(1), fake_address(2)};
  const Index stack = recorder.stacks.intern(create, frames);
  const Index name = recorder.names.intern("blur");
  for (std::size_t i = 1; i < 6; ++i) {
    recorder.lifetimes.add({.handle = {fake_address(i), ObjectType::kernel},
                            .stack = stack,
                            .call_number = recorder.history.count_call(),
                            .kernel_name = name,
                            .parent = {fake_address(i - 1), ObjectType::kernel}});
  }
  const Handle retained{fake_address(2), ObjectType::kernel};
  recorder.references.retain(retained, stack);
  recorder.references.count(retained, -1, 0, {.stack = stack});
  recorder.mappings.open({retained, 1}, {}, stack, 8);
  recorder.faults.add(create, ledger::MisuseRecord{.stack = stack, .created = stack}, {1, 0});
  recorder.faults.add(create, ledger::FreeInUseRecord{.stack = stack, .enqueued = stack}, {1, 0});
  recorder.faults.add({.reason = ledger::Reason::changed, .stack = stack}, 8);
  DistinctRecords<ledger::UnflushedWaitRecord>(recorder.ledger)
      .find_or_add({.stack = stack, .waited = stack, .times = 1});
  const CommandId user_event = CommandId::for_user_event(1);
  recorder.commands.all().user_events.expect(user_event, fake_address(9), stack);
  NewCommand command{.stack = stack, .kernel_name = name, .waits = {{user_event, stack}}};
  recorder.commands.queue(recorder.commands.open_queue(stack, true))->add(command);
  recorder.blocking_calls.enter({.stack = stack, .own_waits = {{{user_event, stack}}}}, 0);
  recorder.ledger.at<ledger::BlockingCallRecord>(1).since = INT64_MAX;  // so that no time passes
  recorder.history.count_call();
  std::string path = recorder.ledger.path();
  recording.recorder.reset();
  return path;
}

// Among the header's fields, or a table's first records.
off_t somewhere_that_matters(Dice& dice) {
  std::vector<std::size_t> starts = {0,
                                     offsetof(ledger::Header, site_column),
                                     offsetof(ledger::Header, queue_column),
                                     offsetof(ledger::Header, released_queues),
                                     offsetof(ledger::Header, all_queues),
                                     offsetof(ledger::Header, unknown_extensions)};
  for (std::size_t table = 0; table < ledger::table_count; ++table)
    starts.push_back(ledger::chunk_offset(table));
  return static_cast<off_t>(starts[dice.below(starts.size())] + dice.below(400));
}

}  // namespace

TEST_CASE("a ledger is running for exactly as long as it is mapped") {
  Recording recording;
  CHECK(recording.read().process.ended == Ending::running);
  const Snapshot snapshot = read_ledger(write_sample(recording));
  CHECK(snapshot.process.ended == Ending::no_exit_hook);
  CHECK(snapshot.process.pid == ::getpid());
  CHECK(snapshot.process.live_objects == 5);
}

TEST_CASE("each ledger has an id of its own") {
  const std::string id = Recording().read().process.id;
  CHECK(id.size() == 16);
  CHECK(id != Recording().read().process.id);
}

TEST_CASE("a stack is recorded once for each call, with recursion folded") {
  const Recording recording;
  Stacks& stacks = recording.recorder->stacks;
  const Index folded = intern(stacks, create, {1, 2, 3, 9});
  CHECK(intern(stacks, create, {1, 2, 3, 2, 2, 3, 9}) == folded);
  CHECK(intern(stacks, create, {1, 3, 2, 9}) != folded);
  CHECK(intern(stacks, "clCreateImage", {1, 2, 3, 9}) != folded);
  CHECK(recording.read().stacks[folded].frames.size() == 4);
}

TEST_CASE("mutual recursion makes a bounded number of stacks, each with its site and its caller") {
  const Recording recording;
  Stacks& stacks = recording.recorder->stacks;
  Dice dice(1);
  const auto evaluate = [&](int times) {
    for (int i = 0; i < times; ++i) {
      std::vector<std::size_t> frames(3 + dice.below(9));
      std::ranges::generate(frames, [&] { return 10 + dice.below(10); });
      frames.front() = 1 + dice.below(3);
      frames.back() = 4 + dice.below(2);
      const auto& record =
          recording.recorder->ledger.at<ledger::StackRecord>(intern(stacks, create, frames));
      const auto is_at = [&](Index position, std::size_t frame) {
        return recording.recorder->ledger.at<ledger::FrameRecord>(record.first_frame + position)
                       .offset +
                   1 ==
               reinterpret_cast<std::uintptr_t>(fake_address(frame));
      };
      if (!is_at(0, frames.front()) || !is_at(record.frame_count - 1, frames.back()))
        FAIL("a frame is lost");
    }
    return recording.recorder->ledger.size<ledger::StackRecord>();
  };
  const Index settled = evaluate(3000);
  CHECK(settled < 700);
  CHECK(evaluate(3000) == settled);
  CHECK(intern(stacks, create, {6, 10, 11, 4}) != intern(stacks, create, {6, 10, 12, 4}));
}

TEST_CASE("a packed ledger is small, reads as before, and is refused if it is damaged") {
  Recording recording;
  const std::string path = write_sample(recording);
  Options options;
  options.json = "so that it has a history";
  const auto report = [&] {
    const Snapshot snapshot = read_ledger(path);
    return analyse({&snapshot, 1}, options);
  };
  const Report before = report();
  pack_ledger(path);
  const std::string packed = read_file(path);
  CHECK(packed.size() < 4096);
  CHECK(report() == before);

  Dice dice(1);
  for (int round = 0; round < 10; ++round) {
    write_file(path, packed.substr(0, dice.below(packed.size())));
    CHECK_THROWS_WITH(read_ledger(path), StartsWith(path + " is damaged"));

    // A changed byte can leave the content as it was, by copying the same zeros from another place.
    std::string changed = packed;
    changed[24 + dice.below(packed.size() - 24)] ^= 0x55;
    write_file(path, changed);
    try {
      const Report after = report();
      CHECK(after == before);
    } catch (const std::runtime_error& problem) {
      CHECK_THAT(problem.what(), StartsWith(path + " is damaged"));
    }
  }
}

TEST_CASE("a full stack table keeps the innermost frames and says so") {
  const Recording recording;
  Stacks& stacks = recording.recorder->stacks;
  const Index early = intern(stacks, create, {1, 2, 3, 4, 5, 6, 7, 8, 9, 10});
  REQUIRE(recording.recorder->ledger.append<ledger::StackRecord>(ledger::StackRecord::capacity -
                                                                 100) != 0);

  CHECK(intern(stacks, create, {1, 2, 3, 4, 5, 6, 7, 8, 9, 10}) == early);
  const Index late = intern(stacks, create, {1, 2, 3, 4, 5, 6, 7, 8, 9, 11});
  CHECK(intern(stacks, create, {1, 2, 3, 4, 5, 6, 7, 8, 9, 12}) == late);
  const Snapshot snapshot = recording.read();
  CHECK(snapshot.stacks[late].frames.size() == 8);
  const Report report = analyse({&snapshot, 1}, {});
  CHECK(report.lost_records);
  CHECK_THAT(report.gaps.front(), Contains("2 stacks lost frames"));
}

TEST_CASE("a truncated ledger is an error that names it") {
  Recording recording;
  const std::string path = write_sample(recording);
  for (const std::uintmax_t size :
       {ledger::chunk_offset(5), ledger::header_bytes, std::size_t{100}, std::size_t{0}}) {
    std::filesystem::resize_file(path, size);
    CHECK_THROWS_WITH(read_ledger(path), path + " is damaged: it is cut short");
  }
}

TEST_CASE("a corrupt ledger gives a report or an error, never a crash", "[fuzz]") {
  Recording recording;
  const std::string path = write_sample(recording);
  std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
  const auto write_at = [&](off_t offset, const std::string& bytes) {
    REQUIRE(file.seekp(offset) << bytes << std::flush);
  };
  Dice dice(1);
  int refused = 0;
  const int rounds = fuzz_rounds(600);
  Options options;
  options.json = "so that it has a history";
  options.max_in_flight = 0;
  for (int round = 0; round < rounds; ++round) {
    const off_t offset = somewhere_that_matters(dice);
    std::string original(1 + dice.below(8), '\0');
    std::string damage(original.size(), '\xff');
    if (round % 4 != 0)
      std::ranges::generate(
          damage, [&] { return static_cast<char>(dice.below(round % 2 == 0 ? 4 : 256)); });
    write_at(offsetof(ledger::Header, exited), {static_cast<char>(dice.below(2)), 0, 0, 0});
    REQUIRE(file.seekg(offset).read(original.data(), std::ssize(original)));
    write_at(offset, damage);
    try {
      const Snapshot snapshot = read_ledger(path);
      const Report report = analyse({&snapshot, 1}, options);
      CHECK_THAT(to_text(report, {}, {}), Contains("\nSUMMARY: "));
      CHECK(from_json_text(to_json_text(report)).verdict == report.verdict);
    } catch (const std::runtime_error& problem) {
      CHECK_THAT(problem.what(), StartsWith(path));
      ++refused;
    }
    write_at(offset, original);
  }
  CHECK(refused > 0);
  CHECK(refused < rounds);
}
