#include "layer/calls/object_calls.hpp"

#include <bit>
#include <string>

#include "common/platform/inlining.hpp"
#include "layer/calls/checks.hpp"
#include "layer/calls/completion.hpp"
#include "layer/calls/destruction.hpp"
#include "layer/calls/ignore_scope.hpp"
#include "layer/calls/lookups.hpp"
#include "layer/objects/contexts.hpp"
#include "layer/stacks/growing_table.hpp"

namespace clleak::layer {
namespace {

thread_local EarlyCounts* early_counts = nullptr;

// For objects that a driver may hand out again, with one more reference.
bool count_again(Recorder& recorder, Handle object, Index stack) {
  const auto known = recorder.objects.find(object);
  return known && known->references > 0 && recorder.references.retain(object, stack);
}

CLLEAK_SIDE_PATH void note_event_release(Recorder& recorder, cl_event event) {
  if (const CommandId id = command_of(recorder, event); id.is_user_event())
    recorder.commands.user_event_changed(recorder.commands.all().user_events.released(id), false);
}

std::string kernel_name(cl_kernel kernel) {
  size_t size = 0;
  if (driver.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, 0, nullptr, &size) != CL_SUCCESS) {
    return {};
  }
  std::string name(size, '\0');
  driver.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, size, name.data(), nullptr);
  return name.substr(0, name.find('\0'));
}

}  // namespace

CLLEAK_HOT_PATH Creation::Creation(const char* call, std::uintptr_t frame)
    : record_(CallRecorder::even_after_fork(call, frame)) {
  record_.first_step([&](Recorder& recorder) {
    stack_ = recorder.stacks.capture_known(frame, call, ObjectType::link).stack;
    call_number_ = recorder.history.count_call();
  });
}

void Creation::add(Recorder& recorder, NewObject object) const {
  object.stack = stack_;
  object.call_number = call_number_;
  object.ignored = ignore_scope::is_open();
  recorder.lifetimes.add(object);
  recorder.creations.add(object.handle, call_number_);
}

CLLEAK_HOT_PATH void Creation::object(Handle made, Handle parent, std::uint64_t bytes) const {
  record_([&](Recorder& recorder) {
    add(recorder, {.handle = made, .bytes = bytes, .parent = parent});
  });
}

CLLEAK_SIDE_PATH void Creation::over_host_memory(cl_mem made, const void* pointer) const {
  record_([&](Recorder& recorder) {
    if (const auto object = recorder.objects.find(handle(made))) {
      recorder.host_buffers.add({{made, object->type}, call_number_}, stack_,
                                AddressRange::at(pointer, object->bytes));
    }
  });
}

void Creation::context(cl_context made, std::span<const cl_device_id> devices) const {
  record_([&](Recorder& recorder) {
    counters::add(recorder.ledger.header().contexts);
    std::vector<Handle> kept;
    for (cl_device_id device : devices) kept.push_back(handle(device));
    add(recorder, {.handle = handle(made), .also_keeps = kept});
  });
}

void Creation::queue(cl_command_queue made, cl_context context, cl_device_id device,
                     cl_command_queue_properties properties) const {
  record_([&](Recorder& recorder) {
    if ((properties & CL_QUEUE_ON_DEVICE_DEFAULT) != 0 &&
        count_again(recorder, handle(made), stack_))
      return;
    const bool in_order = (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
    note_device(recorder, device);
    const Handle kept = handle(device);
    recorder.objects.note_device(kept);
    add(recorder, {.handle = handle(made),
                   .companion = recorder.commands.open_queue(stack_, in_order, asking_on(device)),
                   .parent = handle(context),
                   .also_keeps = {&kept, 1}});
  });
}

void Creation::image(cl_mem made, cl_context context, cl_mem storage) const {
  record_([&](Recorder& recorder) {
    size_t bytes = 0;
    if (storage == nullptr)
      driver.clGetMemObjectInfo(made, CL_MEM_SIZE, sizeof bytes, &bytes, nullptr);
    const Handle kept = handle(storage);
    add(recorder, {.handle = {made, ObjectType::image},
                   .bytes = bytes,
                   .parent = handle(context),
                   .also_keeps = {&kept, 1}});
  });
}

void Creation::program(cl_program made, cl_context context, std::size_t source) const {
  record_([&](Recorder& recorder) {
    add(recorder, {.handle = handle(made),
                   .companion = static_cast<Index>(source) | 1U,
                   .parent = handle(context)});
  });
}

void Creation::kernel(cl_kernel made, cl_program program) const {
  record_([&](Recorder& recorder) {
    add(recorder, {.handle = handle(made),
                   .kernel_name = recorder.names.intern(kernel_name(made)),
                   .companion = recorder.kernel_arguments.take(),
                   .parent = handle(program)});
  });
}

void Creation::clone(cl_kernel made, cl_kernel source) const {
  cl_program program = nullptr;
  record_([&](Recorder&) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): the handle is the value asked for
    driver.clGetKernelInfo(source, CL_KERNEL_PROGRAM, sizeof program, &program, nullptr);
  });
  kernel(made, program);
  record_([&](Recorder& recorder) {
    ArgumentSet* from = arguments_of(recorder, source);
    ArgumentSet* to = arguments_of(recorder, made);
    if (from == nullptr || to == nullptr) return;
    for (const KernelArgument& argument : from->copy()) to->set(argument);
  });
}

void Creation::user_event(cl_event made, cl_context context) const {
  record_([&](Recorder& recorder) {
    add(recorder, {.handle = handle(made),
                   .command = CommandId::for_user_event(call_number_),
                   .parent = handle(context)});
  });
}

void Creation::sub_device(cl_device_id made, cl_device_id parent) const {
  record_([&](Recorder& recorder) {
    if (count_again(recorder, handle(made), stack_)) return;
    add(recorder, {.handle = handle(made), .parent = handle(parent)});
  });
}

void Creation::allocation(Handle made, cl_context context, std::uint64_t bytes) const {
  record_([&](Recorder& recorder) {
    recorder.allocations.add({made, call_number_}, bytes);
    add(recorder, {.handle = made, .bytes = bytes, .parent = handle(context)});
  });
}

void Creation::command_buffer(cl_command_buffer_khr made,
                              std::span<const cl_command_queue> queues) const {
  record_([&](Recorder& recorder) {
    std::vector<Handle> kept;
    for (cl_command_queue queue : queues) kept.push_back(handle(queue));
    if (!queues.empty())
      recorder.command_buffer_queues.update(call_number_,
                                            [&](const void*& first) { first = queues[0]; });
    add(recorder, {.handle = handle(made), .also_keeps = kept});
  });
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
    const ObjectRecord* known = recorder.objects.record_of(handle(buffer));
    if (known == nullptr) return;
    recorder.command_buffer_queues.visit(known->call_number, [&](const void* first) {
      queue = std::bit_cast<cl_command_queue>(first);
    });
  });
  return queue;
}

CLLEAK_RARE_PATH cl_int undo_count(Handle object, int change, Index stack, cl_int status) {
  record([&](Recorder& recorder) { recorder.references.undo_count(object, change, stack); });
  return status;
}

CLLEAK_HOT_PATH Count::Count(const char* call, std::uintptr_t frame, Handle object, int change)
    : object_(object), change_(change) {
  record([&](Recorder& recorder) {
    recorder_ = &recorder;
    const KnownStack known = recorder.stacks.capture_known(frame, call, object.type);
    stack_ = known.stack;
    counted_ = recorder.references.count(object, change, frame, known);
    if (counted_.last_release.record != nullptr) prepare_last_release(recorder);
  });
}

// What has to be done while the handle is still valid.
void Count::prepare_last_release(Recorder& recorder) const {
  ObjectRecord& object = *counted_.last_release.record;
  if (object_.type == ObjectType::buffer) {
    if (object.was_bound != 0) recorder.memory_users.catch_up();
    watch_destruction(recorder, object);
  } else if (object_.type == ObjectType::context) {
    look_for_context_holder(recorder.objects, object.stack);
  } else if (object_.type == ObjectType::queue) {
    if (object.companion != 0)
      prepare_queue_release(recorder, *recorder.commands.queue(object.companion));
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
    ObjectRecord dropped;
    if (!recorder.references.end_release(counted_.last_release, status == CL_SUCCESS, stack_,
                                         dropped))
      return;
    if (object_.type != ObjectType::event) recorder.forget(dropped);
    recorder.lifetimes.release_parents(dropped);
  });
  return status;
}

PendingRetain::PendingRetain(const char* call, Handle object, Index stack)
    : object_(object), stack_(stack) {
  record_([&](Recorder& recorder) {
    Checks checks(recorder, call, stack);
    checks.use(object);
    refusal_ = checks.refusal();
  });
}

void PendingRetain::accepted() const {
  record_([&](Recorder& recorder) {
    if (!recorder.references.retain(object_, stack_)) EarlyCounts::note(object_, +1);
  });
}

PendingRelease::PendingRelease(const char* call, Handle object, std::optional<Index> stack) {
  record_([&](Recorder& recorder) {
    stack_ = stack ? *stack : recorder.stacks.capture(call, object.type);
    index_ = recorder.references.begin_release(object, stack_);
    if (index_ != 0) return;
    EarlyCounts::note(object, -1);
    Checks checks(recorder, call, stack_);
    checks.release(object);
    refusal_ = checks.refusal();
  });
}

void PendingRelease::finish(bool succeeded) const {
  record_([&](Recorder& recorder) { recorder.references.end_release(index_, succeeded, stack_); });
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
        recorder.references.end_release(recorder.references.begin_release(object), true);
      }
    }
  });
}

}  // namespace clleak::layer
