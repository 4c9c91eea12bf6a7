#include "layer/calls/object_calls.hpp"

#include <bit>
#include <string>

#include "common/platform/inlining.hpp"
#include "layer/calls/checks.hpp"
#include "layer/calls/completion.hpp"
#include "layer/calls/destruction.hpp"
#include "layer/calls/driver_habits.hpp"
#include "layer/calls/heap_calls.hpp"
#include "layer/calls/ignore_scope.hpp"
#include "layer/calls/image_shape.hpp"
#include "layer/calls/lookups.hpp"
#include "layer/calls/serials.hpp"
#include "layer/calls/waiting_releases.hpp"
#include "layer/ledger/growing_table.hpp"
#include "layer/objects/contexts.hpp"
#include "layer/process/exit_caller.hpp"

namespace clleak::layer {
namespace {

thread_local EarlyCounts* early_counts = nullptr;

CLLEAK_SIDE_PATH void note_event_release(Recorder& recorder, cl_event event) {
  if (const CommandId id = command_of(recorder, event); id.is_user_event())
    recorder.commands.user_event_changed(recorder.commands.all().user_events.released(id), false);
}

CLLEAK_SIDE_PATH cl_int check_uncounted(Recorder& recorder, const char* call, Handle object,
                                        int change, Index stack) {
  if (change < 0) EarlyCounts::note(object, -1);
  Checks checks(recorder, call, stack);
  change < 0 ? checks.release(object) : checks.use(object);
  return checks.refusal();
}

CLLEAK_SIDE_PATH void retain_uncounted(Recorder& recorder, Handle object, Index stack) {
  if (!recorder.references.retain(object, stack)) EarlyCounts::note(object, +1);
  give_back_revived(recorder, object);
}

Access kernels_access_with(cl_mem_flags flags) {
  if ((flags & CL_MEM_READ_ONLY) != 0) return Access::reads;
  return (flags & CL_MEM_WRITE_ONLY) != 0 ? Access::writes : Access::may_write;
}

template <class Object>
std::vector<Handle> handles_in(const Object* list, cl_uint count) {
  std::vector<Handle> handles;
  for (cl_uint i = 0; list != nullptr && i < count; ++i) handles.push_back(handle(list[i]));
  return handles;
}

}  // namespace

CLLEAK_HOT_PATH Creation::Creation(Caller caller, std::uintptr_t frame)
    : record_(CallRecorder::even_after_fork(caller.name, frame)) {
  record_.first_step([&](Recorder& recorder) {
    stack_ = recorder.stacks.capture_known(frame, caller.name, ObjectType::link).stack;
    locate_call(stack_, caller.thread);
    call_number_ = take_serial(recorder, caller.thread);
  });
}

void Creation::add(NewObject object, Recorder& to) const {
  object.stack = stack_;
  object.call_number = call_number_;
  object.ignored = ignore_scope::is_open();
  to.lifetimes.add(object);
  to.creations.add(object.handle, call_number_);
}

CLLEAK_HOT_PATH void Creation::object(const void* made, Handle parent,
                                      const Request& request) const {
  const Handle own{made, request.type};
  // With copies, the usual path can keep both in registers.
  if (request.type == ObjectType::image || request.host != nullptr || request.is_shared)
    return note([&] { Creation(*this).add_with_storage(own, parent, Request(request)); });
  record_([&](Recorder& to) {
    add({.handle = own, .bytes = request.bytes, .parent = parent}, to);
    if (ledger::is_allocation(request.type)) Creation(*this).add_allocation(own, request.bytes);
  });
}

CLLEAK_SIDE_PATH void Creation::add_allocation(Handle made, std::uint64_t bytes) const {
  recorder().allocations.add(made, address_of(made));
  recorder().freed_allocations.reuse(AddressRange::at(made.address, bytes));
}

// A view has another object's memory, and so has an object over SVM or USM. It then adds nothing to
// the peak, and its commands count as that one's.
CLLEAK_SIDE_PATH void Creation::add_with_storage(Handle made, Handle parent,
                                                 const Request& request) const {
  const bool uses_host = (request.flags & CL_MEM_USE_HOST_PTR) != 0 &&
                         (request.flags & extension::host_pointer_is_descriptor) == 0;
  const void* host = uses_host ? request.host : nullptr;
  const ObjectRecord* allocation = recorder().allocations.at(host);
  const Handle storage = allocation != nullptr ? identity_of(*allocation).handle
                                               : handle(viewed_by(request.description));
  NewObject object{
      .handle = made, .bytes = request.bytes, .parent = parent, .also_keeps = {&storage, 1}};
  if (storage.address != nullptr) {
    object.bytes = 0;
  } else if (request.type == ObjectType::image && !request.is_sizeless && request.bytes == 0) {
    object.bytes =
        info<size_t>(driver.clGetMemObjectInfo, std::bit_cast<cl_mem>(made.address), CL_MEM_SIZE);
  }
  add(object);
  // The memory's owner may free it straight after the release.
  if ((request.flags & CL_MEM_USE_HOST_PTR) != 0 || request.is_shared)
    exempt_from_quarantine(recorder(), made);
  if (host == nullptr || storage.address != nullptr) return;
  const HostArea area = request.format != nullptr && request.description != nullptr
                            ? host_area_of_image(*request.format, *request.description, host)
                            : HostArea{AddressRange::at(host, request.bytes)};
  recorder().host_buffers.add({made, call_number_}, stack_, area,
                              kernels_access_with(request.flags));
}

void Creation::context(cl_context made, const cl_device_id* devices, cl_uint count) const {
  const std::vector<Handle> kept = handles_in(devices, count);
  counters::add(recorder().ledger.header().contexts);
  note_opencl_code(drivers_code(made));
  const auto all =
      list_info<std::vector<cl_device_id>>(driver.clGetContextInfo, made, CL_CONTEXT_DEVICES);
  const bool is_unwatched = !all.empty() && rules_out_destructor_callbacks(recorder(), all.front());
  for (cl_device_id device : recorder().quarantine.is_on() ? all : std::vector<cl_device_id>())
    recorder().quarantine.fit_device(device_info<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE));
  if (recorder().heap && !all.empty()) note_driver_for_heap(recorder(), made, all.front());
  look_for_context_cache(recorder().objects, stack_);
  add({.handle = handle(made), .companion = is_unwatched ? 1U : 0U, .also_keeps = kept});
  // PoCL returns one with no device from a creation that has failed.
  if (all.empty()) exempt_from_quarantine(recorder(), handle(made));
}

void Creation::command_buffer(cl_command_buffer_khr made, const cl_command_queue* queues,
                              cl_uint count) const {
  const std::vector<Handle> kept = handles_in(queues, count);
  add({.handle = handle(made), .also_keeps = kept});
}

// For objects that a driver may hand out again, with one more reference.
bool Creation::count_again(Handle object) const {
  const auto known = recorder().objects.find(object);
  return known && known->references > 0 && recorder().references.retain(object, stack_);
}

void Creation::queue(cl_command_queue made, cl_context context, cl_device_id device,
                     cl_command_queue_properties properties) const {
  if ((properties & CL_QUEUE_ON_DEVICE_DEFAULT) != 0 && count_again(handle(made))) return;
  const bool in_order = (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
  note_device(recorder(), device);
  const Handle kept = handle(device);
  recorder().objects.note_device(kept);
  add({.handle = handle(made),
       .companion = recorder().commands.open_queue(stack_, in_order, queue_habits_of(device)),
       .parent = handle(context),
       .also_keeps = {&kept, 1}});
}

void Creation::program(cl_program made, cl_context context, std::size_t source) const {
  const Index hash = static_cast<Index>(source) | 1U;
  add({.handle = handle(made), .companion = hash, .parent = handle(context)});
}

void Creation::kernel(cl_kernel made, cl_program program) const {
  const auto name = list_info<std::string>(driver.clGetKernelInfo, made, CL_KERNEL_FUNCTION_NAME);
  add({.handle = handle(made),
       .kernel_name = recorder().names.intern(name.substr(0, name.find('\0'))),
       .companion = recorder().kernel_arguments.take(),
       .parent = handle(program)});
}

void Creation::clone(cl_kernel made, cl_kernel source) const {
  kernel(made, info<cl_program>(driver.clGetKernelInfo, source, CL_KERNEL_PROGRAM));
  ArgumentSet* from = arguments_of(recorder(), source);
  ArgumentSet* to = arguments_of(recorder(), made);
  if (from == nullptr || to == nullptr) return;
  for (const KernelArgument& argument : from->lock()) to->set(argument);
}

void Creation::user_event(cl_event made, cl_context context) const {
  const CommandId id = CommandId::for_user_event(call_number_);
  add({.handle = handle(made), .command = id, .parent = handle(context)});
}

void Creation::sub_device(cl_device_id made, cl_device_id parent) const {
  if (!count_again(handle(made))) add({.handle = handle(made), .parent = handle(parent)});
}

void count_build(cl_program program, std::size_t settings) {
  record([&](Recorder& recorder) {
    const ObjectRecord* known = recorder.objects.record_of(handle(program));
    if (known == nullptr || known->companion == 0) return;
    recorder.builds.count(recorder.ledger.at<ledger::StackRecord>(known->stack),
                          mix(known->companion, settings));
  });
}

cl_command_queue recorded_queue(cl_command_buffer_khr buffer) {
  cl_command_queue queue = nullptr;
  record([&](Recorder& recorder) {
    // It keeps its queues alive through a chain of links, which ends at the first.
    const ObjectRecord* kept = recorder.objects.record_of(handle(buffer));
    while (kept != nullptr && kept->type != ObjectType::queue)
      kept = kept->keeps_alive[1] != 0 ? &recorder.objects.at(kept->keeps_alive[1]) : nullptr;
    if (kept != nullptr) queue = std::bit_cast<cl_command_queue>(kept->handle);
  });
  return queue;
}

CLLEAK_RARE_PATH cl_int undo_count(Handle object, int change, Index stack, cl_int status) {
  record([&](Recorder& recorder) { recorder.references.undo_count(object, change, stack); });
  return status;
}

CLLEAK_HOT_PATH Count::Count(Caller caller, std::uintptr_t frame, Handle object, int change)
    : object_(object), change_(change) {
  record([&](Recorder& recorder) {
    recorder_ = &recorder;
    KnownStack known = recorder.stacks.capture_known(frame, caller.name, object.type);
    stack_ = locate_call(known.stack, caller.thread);
    counted_ = recorder.references.count(object, change, frame, known);
    if (counted_.last_release.record != nullptr) return prepare_last_release(recorder);
    if (counted_.stays_alive) return;
    refusal_ = check_uncounted(recorder, caller.name, object, change, stack_);
    if (refusal_ == CL_SUCCESS && change < 0 && recorder.quarantine.has(object.address))
      refusal_ = concerns_quarantine;
  });
}

// What has to be done while the handle is still valid.
void Count::prepare_last_release(Recorder& recorder) {
  ObjectRecord& object = *counted_.last_release.record;
  refusal_ = recorder.quarantine.is_on() ? concerns_quarantine : CL_SUCCESS;
  if (object_.type == ObjectType::buffer) {
    // An object with no size may have its parent's memory, and so its parent's commands.
    const bool may_be_in_use = counted_.was_used || object.was_bound != 0 || object.bytes == 0;
    if (may_be_in_use) blocking_call_ = enter_memory_release(recorder, object, stack_);
    watch_destruction(recorder, object, may_be_in_use);
    if (counted_.is_leaving) recorder.begin_to_forget(object, may_be_in_use);
  } else if (object_.type == ObjectType::context) {
    look_for_context_holder(recorder.objects, object.stack);
  } else if (object_.type == ObjectType::queue) {
    if (Queue* queue = recorder.commands.queue(object.companion)) {
      prepare_queue_release(recorder, *queue);
      blocking_call_ = enter_queue_release(recorder, *queue, stack_);
    }
  } else if (object_.type == ObjectType::event &&
             recorder.commands.all().user_events.any_pending()) {
    note_event_release(recorder, std::bit_cast<cl_event>(object_.address));
  }
}

CLLEAK_HOT_PATH cl_int Count::finish(cl_int status) const {
  if (counted_.stays_alive)
    return status == CL_SUCCESS ? status : undo_count(object_, change_, stack_, status);
  record([&](Recorder& recorder) {
    if (&recorder != recorder_) return;
    if (counted_.last_release.record == nullptr) {
      if (change_ > 0 && status == CL_SUCCESS) retain_uncounted(recorder, object_, stack_);
      return;
    }
    if (blocking_call_ != 0) recorder.blocking_calls.leave(blocking_call_);
    if (status != CL_SUCCESS) recorder.lifetimes.stay(*counted_.last_release.record);
    ObjectRecord dropped;
    if (!recorder.references.end_release(counted_.last_release, status == CL_SUCCESS, stack_,
                                         dropped))
      return;
    if (object_.type != ObjectType::event) recorder.forget(dropped);
    recorder.lifetimes.release_parents(dropped);
  });
  return status;
}

EarlyCounts::EarlyCounts() : outer_(std::exchange(early_counts, this)) { ++unseen.programs; }

EarlyCounts::~EarlyCounts() {
  early_counts = outer_;
  --unseen.programs;
}

void EarlyCounts::note(Handle object, int change) {
  if (early_counts != nullptr) early_counts->changes_.emplace_back(object.address, change);
}

void EarlyCounts::apply_to(Handle object) const {
  record([&](Recorder& recorder) {
    for (const auto& [address, change] : changes_) {
      if (address != object.address) continue;
      if (change > 0) {
        recorder.references.retain(object);
      } else {
        recorder.references.release(object);
      }
    }
  });
}

}  // namespace clleak::layer
