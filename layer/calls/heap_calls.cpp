#include "layer/calls/heap_calls.hpp"

#include <bit>

#include "common/platform/modules.hpp"
#include "layer/calls/driver_habits.hpp"
#include "layer/calls/lookups.hpp"
#include "layer/ledger/thread_records.hpp"
#include "layer/process/exit_caller.hpp"
#include "layer/process/process.hpp"

namespace clleak::layer {
namespace {

// It has no handle if there is none.
ObjectRecord live_record_at(Recorder& recorder, const void* handle) {
  return recorder.objects.with_any_record(handle, [](auto&, const ObjectRecord& record, Index) {
    return is_dropped(record) ? ObjectRecord{} : record;
  });
}

Claim claim_of_call(Recorder& recorder, HeapHistory::Call kind, const ObjectRecord& made,
                    Handle first) {
  Claim claim{
      .is_under_way = false, .object = identity_of(made), .made_memory_object = made.bytes != 0};
  if (first.type == ObjectType::queue) {
    // Another thread's command may have come since, and that ends about as soon.
    const Queue* queue = queue_of(recorder, std::bit_cast<cl_command_queue>(first.address));
    if (queue != nullptr && queue->position() > 1)
      claim.command = {queue->index(), queue->position() - 1};
  } else if (kind != HeapHistory::Call::creates_or_enqueues) {
    // A new program is built, and a new kernel gets its arguments. What the driver allocates in
    // later calls on them is no part of them, or its leak there would never show.
    const ObjectRecord named = live_record_at(recorder, first.address);
    if (counters::get(recorder.ledger.header().calls) - named.call_number <= 1 &&
        recorder.heap->history().has_just_created_or_enqueued() &&
        (named.type == ObjectType::program || named.type == ObjectType::kernel))
      claim.object = identity_of(named);
  }
  return claim;
}

}  // namespace

HeapCall::HeapCall(OpenClFunction& function, std::uintptr_t frame)
    : call_{function, frame, ThreadRecords::own().call} {
  function.count_call();
}

void HeapCall::finish(HeapHistory::Call kind, const void* made, Handle first) {
  heap::Thread& thread = interposer->this_thread();
  const OwnAllocations own(thread);
  record([&](Recorder& recorder) {
    if (!recorder.heap) return;
    const ThreadRecord& calls = ThreadRecords::own();
    thread.last_call = calls.call.stack;
    if (first.type == ObjectType::queue && kind == HeapHistory::Call::creates_or_enqueues)
      recorder.heap->note_enqueue(calls.call.stack);
    const bool may_have_size = first.type == ObjectType::context;
    ObjectRecord object{};
    if (call_.claim || may_have_size) object = live_record_at(recorder, made);
    if (object.call_number != calls.serial)
      object = {};  // a map's pointer may be an old allocation
    if (object.bytes != 0) recorder.heap->add_memory_object(object.bytes);
    if (call_.claim)
      recorder.heap->settle(*call_.claim, claim_of_call(recorder, kind, object, first));
    recorder.heap->count_call(kind);
  });
}

void note_driver_for_heap(Recorder& recorder, cl_context context, cl_device_id device) {
  const void* code = drivers_code(context);
  const Index description = recorder.names.intern(describe_driver(device));
  const OwnAllocations own(interposer->this_thread());
  recorder.heap->add_driver(code);
  for (ledger::DriverName& name : recorder.ledger.header().drivers) {
    Index known = 0;
    if (std::atomic_ref(name.description).compare_exchange_strong(known, description))
      return counters::set(name.module, recorder.names.intern(module_name_at(code)));
    if (known == description) return;
  }
}

}  // namespace clleak::layer
