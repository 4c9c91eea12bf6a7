#include <map>
#include <thread>

#include "tests/support/catch.hpp"
#include "tests/unit/recording.hpp"

using namespace clleak;
using namespace clleak::layer;
using namespace test;

namespace {

// Shared pointers keep parents alive, just as the records should.
struct ModelObject {
  std::uint64_t call_number;
  ObjectType type;
  std::vector<std::shared_ptr<ModelObject>> keeps_alive;
  std::uint32_t references = 0;
  std::shared_ptr<ModelObject> self = nullptr;  // while referenced
};

class ObjectsModel {
 public:
  ObjectsModel() = default;
  ObjectsModel(const ObjectsModel&) = delete;
  ObjectsModel& operator=(const ObjectsModel&) = delete;
  ~ObjectsModel() {
    for (const auto& [address, object] : by_address_) set_references(object.lock(), 0);
  }

  void add(const NewObject& added) {
    auto object = std::make_shared<ModelObject>(
        ModelObject{added.call_number, added.handle.type, {find(added.parent)}});
    for (const Handle kept : added.also_keeps) object->keeps_alive.push_back(find(kept));
    set_references(by_address_[added.handle.address].lock(), 0);
    set_references(object, 1);
    by_address_[added.handle.address] = object;
    all_.push_back(object);
  }

  void change(Handle handle, int by) {
    const auto object = find(handle);
    if (object && (by > 0 || object->references > 0))
      set_references(object, object->references + by);
  }

  [[nodiscard]] std::map<std::uint64_t, std::uint32_t> references_by_call() const {
    std::map<std::uint64_t, std::uint32_t> alive;
    for (const auto& entry : all_) {
      if (const auto object = entry.lock()) alive[object->call_number] = object->references;
    }
    return alive;
  }

 private:
  std::shared_ptr<ModelObject> find(Handle handle) {
    auto object = by_address_[handle.address].lock();
    return object && object->type == handle.type ? object : nullptr;
  }

  static void set_references(const std::shared_ptr<ModelObject>& object, std::uint32_t count) {
    if (!object) return;
    object->references = count;
    object->self = count > 0 ? object : nullptr;
  }

  std::map<const void*, std::weak_ptr<ModelObject>> by_address_;
  std::vector<std::weak_ptr<ModelObject>> all_;
};

std::map<std::uint64_t, std::uint32_t> references_by_call(const Snapshot& snapshot) {
  std::map<std::uint64_t, std::uint32_t> alive;
  for (const ledger::ObjectRecord& object : snapshot.objects) {
    if (ledger::in_use(object.sequence) && object.type != ObjectType::link)
      alive[object.call_number] = object.references;
  }
  return alive;
}

void release(ReferenceCounts& references, Handle handle, bool succeeds = true) {
  if (succeeds) return references.release(handle);
  const ReferenceCounts::Counted counted = references.count(handle, -1, 0, {});
  ObjectRecord dropped;
  if (counted.stays_alive) references.undo_count(handle, -1, 0);
  if (counted.last_release.record != nullptr)
    references.end_release(counted.last_release, false, 0, dropped);
}

}  // namespace

TEST_CASE("random lifetimes, with addresses reused at once, match a simple model") {
  const unsigned seed = GENERATE(range(1U, 11U));
  CAPTURE(seed);
  Dice dice(seed);
  const std::size_t addresses = seed % 2 == 0 ? 12 : 3000;
  const auto any_handle = [&] {
    return Handle{fake_address(dice.below(addresses)),
                  dice.below(4) == 0 ? ObjectType::kernel : ObjectType::program};
  };
  const Recording recording;
  Recorder& recorder = *recording.recorder;
  ObjectsModel model;
  for (std::uint64_t step = 1; step <= 10'000; ++step) {
    const Handle handle = any_handle();
    const std::size_t roll = dice.below(10);
    if (roll < 3) {
      std::vector<Handle> kept(dice.below(8) == 0 ? 3 : 0);
      std::ranges::generate(kept, any_handle);
      const NewObject object{
          .handle = handle, .call_number = step, .parent = any_handle(), .also_keeps = kept};
      recorder.lifetimes.add(object);
      model.add(object);
    } else if (roll < 5) {
      recorder.references.retain(handle);
      model.change(handle, +1);
    } else {
      release(recorder.references, handle, roll != 9);
      if (roll != 9) model.change(handle, -1);
    }
    const auto record = recorder.objects.find(handle);
    const ObjectRecord* known = recorder.objects.record_of(handle);
    REQUIRE((known != nullptr ? known->call_number : 0) == (record ? record->call_number : 0));
    REQUIRE(recorder.objects.cache().has(handle) == (record && record->references > 0));
    if (step % 1000 == 0)
      REQUIRE(references_by_call(recording.read()) == model.references_by_call());
  }
}

TEST_CASE("an address that is reused during a release belongs to the new object") {
  const Recording recording;
  Recorder& recorder = *recording.recorder;
  const Handle handle{fake_address(1), ObjectType::event};
  recorder.lifetimes.add({.handle = handle, .call_number = 1});
  const auto releasing = recorder.references.count(handle, -1, 0, {}).last_release;
  recorder.lifetimes.add({.handle = handle, .call_number = 2});
  ObjectRecord dropped;
  CHECK(recorder.references.end_release(releasing, true, 0, dropped));
  CHECK(references_by_call(recording.read()) == std::map<std::uint64_t, std::uint32_t>{{2, 1}});
  release(recorder.references, handle);
  CHECK(references_by_call(recording.read()).empty());
}

TEST_CASE("records follow live objects, not calls, with threads sharing a parent", "[threads]") {
  const Recording recording;
  Recorder& recorder = *recording.recorder;
  const Handle context{fake_address(0), ObjectType::context};
  recorder.lifetimes.add({.handle = context, .call_number = 1});
  {
    std::vector<std::jthread> threads;
    for (std::size_t thread = 1; thread <= 8; ++thread) {
      threads.emplace_back([&, thread] {
        for (std::size_t i = 0; i < 20'000; ++i) {
          const Handle buffer{fake_address(thread * 100'000 + i), ObjectType::buffer};
          recorder.lifetimes.add({.handle = buffer, .call_number = 2, .parent = context});
          recorder.references.retain(context);
          release(recorder.references, buffer);
          release(recorder.references, context);
        }
      });
    }
  }
  const Snapshot snapshot = recording.read();
  CHECK(references_by_call(snapshot) == std::map<std::uint64_t, std::uint32_t>{{1, 1}});
  CHECK(recorder.objects.find(context)->implicit_references == 0);
  // At worst, each shard has its 256 dropped records an object of each thread, and some to spare.
  CHECK(snapshot.objects.size() <= 2 + (256 + 8 + 4) * 64);
}

TEST_CASE("a thread reads an object's own record while others drive it out of the cache",
          "[threads]") {
  const Recording recording;
  Recorder& recorder = *recording.recorder;
  constexpr std::size_t count = 1000;
  const auto handle_of = [](std::size_t i) { return Handle{fake_address(i), ObjectType::buffer}; };
  for (std::size_t i = 1; i <= count; ++i)
    recorder.lifetimes.add({.handle = handle_of(i), .call_number = i, .bytes = i * 7});
  std::atomic<int> wrong = 0;
  {
    std::vector<std::jthread> threads;
    for (unsigned thread = 1; thread <= 4; ++thread) {
      threads.emplace_back([&, thread] {
        Dice dice(thread);
        for (int step = 0; step < 100'000; ++step) {
          const std::size_t i = 1 + dice.below(count);
          const ObjectRecord* known = recorder.objects.record_of(handle_of(i));
          if (known == nullptr || known->call_number != i || known->bytes != i * 7) ++wrong;
        }
      });
    }
  }
  CHECK(wrong == 0);
}

TEST_CASE("an allocation is found whole, though a freed one in its range is still listed") {
  const Recording recording;
  Recorder& recorder = *recording.recorder;
  const auto allocate = [&](std::size_t place, std::uint64_t number, std::uint64_t bytes) {
    const Handle made{fake_address(place), ObjectType::usm};
    recorder.lifetimes.add({.handle = made, .call_number = number, .bytes = bytes});
    recorder.allocations.add(made, address_of(made));
    return made;
  };
  const Handle freed = allocate(4, 1, 16);
  recorder.references.count(freed, -1, 0, {});  // the driver has yet to return from this free
  CHECK(recorder.allocations.at(fake_address(4)) == nullptr);
  const ObjectRecord* whole = recorder.objects.record_of(allocate(0, 2, 256));
  REQUIRE(whole != nullptr);
  for (const std::size_t inside : {0, 4, 9})
    CHECK(recorder.allocations.at(fake_address(inside)) == whole);
  CHECK(recorder.allocations.at(fake_address(16)) == nullptr);
}

TEST_CASE("the objects alive since a mark are those that a look at all of them gives") {
  const Recording recording;
  Recorder& recorder = *recording.recorder;
  Dice dice(1);
  std::map<std::uint64_t, std::uint64_t> live;  // call numbers, by address
  std::vector<std::uint64_t> marks = {0};
  std::vector<std::uint64_t> calls_under_way;  // threads return from them in any order
  for (int step = 0; step < 3000; ++step) {
    const Handle handle{fake_address(dice.below(200)), ObjectType::buffer};
    calls_under_way.push_back(recorder.ledger.next_call_number());
    if (step > 300 && dice.below(50) == 0) marks.push_back(recorder.creations.mark());
    if (dice.below(2) == 0) {
      recorder.references.release(handle);
      live.erase(address_of(handle));
    } else {
      const std::uint64_t call = calls_under_way.at(dice.below(calls_under_way.size()));
      if (calls_under_way.size() > 4) calls_under_way.clear();
      std::erase(calls_under_way, call);
      recorder.lifetimes.add({.handle = handle, .call_number = call});
      recorder.creations.add(handle, call);
      live[address_of(handle)] = call;
    }
    if (step % 20 != 0) continue;
    const std::uint64_t mark = marks.at(dice.below(marks.size()));
    auto expected = live;
    std::erase_if(expected, [&](const auto& object) { return object.second <= mark; });
    const std::vector<ObjectRecord> alive = recorder.creations.alive_since(mark);
    std::map<std::uint64_t, std::uint64_t> found;
    for (const ObjectRecord& object : alive) found[object.handle] = object.call_number;
    REQUIRE(found == expected);
    REQUIRE(alive.size() == expected.size());
  }
}
