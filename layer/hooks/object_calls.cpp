#include "layer/hooks/object_calls.hpp"

#include <string>

#include "layer/hooks/destruction.hpp"
#include "layer/hooks/lookups.hpp"
#include "layer/hooks/probe.hpp"

namespace clleak::layer {
namespace {

thread_local EarlyCounts* early_counts = nullptr;

CallRecorder recorder_for_creation() {
  open_ledger_if_forked();
  return {};
}

// For objects that a driver may hand out again, with one more reference.
bool count_again(Recorder& recorder, Handle object) {
  const auto known = recorder.objects.find(object);
  return known && known->references > 0 && recorder.objects.retain(object);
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

Creation::Creation(const char* call) : record_(recorder_for_creation()) {
  record_([&](Recorder& recorder) {
    stack_ = recorder.stacks.capture(call);
    tick_ = recorder.history.tick();
  });
}

void Creation::add(Recorder& recorder, NewObject object) const {
  object.stack = stack_;
  object.tick = tick_;
  recorder.objects.add(object);
}

void Creation::object(Handle made, Handle parent, std::uint64_t payload) const {
  record_([&](Recorder& recorder) {
    add(recorder, {.handle = made, .payload = payload, .parent = parent});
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
    if ((properties & CL_QUEUE_ON_DEVICE_DEFAULT) != 0 && count_again(recorder, handle(made)))
      return;
    const bool in_order = (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
    note_device(recorder, device);
    const Handle kept = handle(device);
    add(recorder, {.handle = handle(made),
                   .payload = recorder.commands.open_queue(stack_, in_order),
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
                   .payload = bytes,
                   .parent = handle(context),
                   .also_keeps = {&kept, 1}});
  });
}

void Creation::kernel(cl_kernel made, cl_program program) const {
  record_([&](Recorder& recorder) {
    add(recorder, {.handle = handle(made),
                   .kernel_name = recorder.names.intern(kernel_name(made)),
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
  record_([&](Recorder& recorder) { recorder.kernel_arguments.copy(source, made); });
}

void Creation::user_event(cl_event made, cl_context context) const {
  const Ticket ticket = Ticket::for_user_event(tick_);
  record_([&](Recorder& recorder) {
    recorder.commands.all().user_events.created(ticket, made, stack_);
  });
  object(handle(made), handle(context), ticket.bits());
}

void Creation::sub_device(cl_device_id made, cl_device_id parent) const {
  record_([&](Recorder& recorder) {
    if (count_again(recorder, handle(made))) return;
    add(recorder, {.handle = handle(made), .parent = handle(parent)});
  });
}

void note_retain(Handle object) {
  record([&](Recorder& recorder) {
    if (!recorder.objects.retain(object)) EarlyCounts::note(object, +1);
  });
}

void prepare_release(cl_mem object) { watch_if_last_release(object); }

void prepare_release(cl_command_queue queue) {
  record([&](Recorder& recorder) { drop_probe(recorder, queue_record_of(recorder, queue)); });
}

PendingRelease::PendingRelease(Handle object) {
  record_([&](Recorder& recorder) {
    index_ = recorder.objects.begin_release(object);
    if (index_ == 0) EarlyCounts::note(object, -1);
  });
}

void PendingRelease::finish(bool succeeded) const {
  record_([&](Recorder& recorder) { recorder.objects.end_release(index_, succeeded); });
}

EarlyCounts::EarlyCounts() : outer_(std::exchange(early_counts, this)) {}

EarlyCounts::~EarlyCounts() { early_counts = outer_; }

void EarlyCounts::note(Handle object, int change) {
  if (early_counts != nullptr) early_counts->changes_.emplace_back(object.address, change);
}

void EarlyCounts::apply_to(Handle object) const {
  record([&](Recorder& recorder) {
    for (const auto& [address, change] : changes_) {
      if (address != object.address) continue;
      if (change > 0) {
        recorder.objects.retain(object);
      } else {
        recorder.objects.end_release(recorder.objects.begin_release(object), true);
      }
    }
  });
}

}  // namespace clleak::layer
