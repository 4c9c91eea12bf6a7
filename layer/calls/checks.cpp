#include "layer/calls/checks.hpp"

#include <cstdlib>
#include <vector>

#include "common/ledger/object_words.hpp"
#include "common/ledger/run_protocol.hpp"
#include "common/platform/inlining.hpp"
#include "common/platform/processes.hpp"
#include "layer/calls/callbacks.hpp"
#include "layer/calls/completion.hpp"
#include "layer/calls/recent_failures.hpp"
#include "layer/objects/contexts.hpp"
#include "layer/process/log.hpp"

namespace clleak::layer {
namespace {

using ledger::Misuse;
using ledger::MisuseRecord;
using ledger::Proof;
using ledger::Reason;
using ledger::Route;

cl_int error_for(ObjectType expected) {
  switch (expected) {
    case ObjectType::context: return CL_INVALID_CONTEXT;
    case ObjectType::queue: return CL_INVALID_COMMAND_QUEUE;
    case ObjectType::buffer: return CL_INVALID_MEM_OBJECT;
    case ObjectType::sampler: return CL_INVALID_SAMPLER;
    case ObjectType::program: return CL_INVALID_PROGRAM;
    case ObjectType::kernel: return CL_INVALID_KERNEL;
    case ObjectType::event: return CL_INVALID_EVENT;
    case ObjectType::sub_device: return CL_INVALID_DEVICE;
    case ObjectType::command_buffer: return extension::invalid_command_buffer;
    case ObjectType::semaphore: return extension::invalid_semaphore;
    case ObjectType::accelerator: return extension::invalid_accelerator;
    default: return CL_INVALID_VALUE;
  }
}

bool may_be_unseen(ObjectType type) {
  return unseen.objects || (type == ObjectType::event && unseen.events) ||
         (type == ObjectType::program && unseen.programs > 0);
}

// Whether its device has system SVM, or Intel's like of it.
bool takes_ordinary_memory(cl_command_queue queue) {
  auto* const device = info<cl_device_id>(driver.clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE);
  return device == nullptr ||
         (device_info<cl_bitfield>(device, CL_DEVICE_SVM_CAPABILITIES) &
          CL_DEVICE_SVM_FINE_GRAIN_SYSTEM) != 0 ||
         device_info<cl_bitfield>(device, extension::shared_system_memory) != 0;
}

}  // namespace

template <class Record>
CLLEAK_RARE_PATH void Checks::report(const char* kind, Record fault, ObjectType subject,
                                     Faults::Object object, Harm harm, cl_int error) {
  if (stack_ == 0) stack_ = recorder_.stacks.capture(call_, subject);
  const OnMisuse response = error != CL_SUCCESS ? recorder_.on_misuse : OnMisuse::forward;
  fault.stack = stack_;
  fault.blocked = response != OnMisuse::forward ? 1 : 0;
  if (response != OnMisuse::forward)
    harm = response == OnMisuse::abort ? Harm::lasting : Harm::none;
  if (harm == Harm::lasting) fault.may_kill_until = UINT64_MAX;
  if (harm == Harm::brief)
    fault.may_kill_until =
        counters::get(recorder_.ledger.header().calls) + ledger::few_calls_of_process;
  recorder_.faults.add(call_, fault, object);
  if (response == OnMisuse::block && refusal_ == CL_SUCCESS) {
    refusal_ = error;
    note_recent_failure(recorder_, {.stack = stack_, .error = error});
  }
  if (response != OnMisuse::abort) return;
  say(std::string(kind) + " in " + call_ + ": aborting, as on-misuse asks" +
      report_hint(this_process()));
  std::abort();
}

Checks::Harm Checks::harm_of_using(const void* address, bool is_destroyed) {
  if (recorder_.quarantine.has(address)) return Harm::none;
  return is_destroyed ? Harm::lasting : Harm::brief;
}

CLLEAK_HOT_PATH void Checks::use(Handle handle, Route route, std::uint32_t position) {
  if (!recorder_.objects.is_plainly_valid(handle)) check(handle, false, route, position);
}

void Checks::release(Handle handle) { check(handle, true, Route::parameter, 0); }

CLLEAK_RARE_PATH void Checks::check(Handle handle, bool to_release, Route route,
                                    std::uint32_t position) {
  std::optional<ledger::ObjectRecord> object;
  Misuse kind = Misuse::null_handle;
  if (handle.address == nullptr) {
    if (ledger::is_allocation(handle.type)) return;  // freeing it does nothing
    object.emplace().type = handle.type;
  } else {
    object = recorder_.objects.find_fault(handle, to_release);
    if (!object) return;
    kind = to_release ? Misuse::over_release : Misuse::use_after_release;
    if (object->references > 0) {
      kind = Misuse::wrong_type;
    } else if ((!ledger::in_use(object->sequence) && may_be_unseen(handle.type) &&
                !recorder_.quarantine.has(handle.address)) ||
               (!to_release && InCallback::has(handle.address))) {
      return;
    }
  }
  const bool is_dead = object->references == 0;
  const MisuseRecord misuse{.kind = kind,
                            .route = route,
                            .type = object->type,
                            .expected = handle.type,
                            .created = object->stack,
                            .released = is_dead ? object->last_release : 0,
                            .earlier_release = object->earlier_release,
                            .kernel_name = object->kernel(),
                            .name = object->name,
                            .position = position};
  const bool in_enqueue = route == Route::wait_list &&
                          std::string_view(call_).find("WaitForEvents") == std::string_view::npos;
  const cl_int error = in_enqueue ? CL_INVALID_EVENT_WAIT_LIST : error_for(handle.type);
  if (kind == Misuse::null_handle) {
    report(name_of(kind), misuse, handle.type, {}, Harm::none, CL_SUCCESS);
    return note_recent_failure(recorder_, {.stack = stack_, .had_null_handle = 1});
  }
  report(name_of(kind), misuse, handle.type, {object->call_number, object->bytes},
         harm_of_using(handle.address, is_dropped(*object)), error);
}

CLLEAK_HOT_PATH bool has_cached_arguments(Recorder& recorder, cl_kernel kernel) {
  const HandleCache& cache = recorder.objects.cache();
  const ObjectRecord* known = cache.find(handle(kernel));
  if (known == nullptr) return false;
  const auto is_cached = [&cache](const KernelArgument& argument) {
    const ObjectRecord* object = cache.find(argument.object.handle);
    return object != nullptr && object->call_number == argument.object.call_number;
  };
  return recorder.kernel_arguments.at(known->companion)
      .are_all_alive(recorder.objects.argument_epoch(), is_cached);
}

bool Checks::is_dead(const KernelArgument& argument) {
  // A pointer is a plain address, so any allocation there will do.
  if (argument.pointer == nullptr)
    return recorder_.objects.still_usable(argument.object) == nullptr;
  return argument.object.handle.address != nullptr &&
         recorder_.allocations.at(argument.pointer) == nullptr && !unseen.objects;
}

void Checks::report_pointer(const ObjectRecord& allocation, MisuseRecord misuse, Harm harm,
                            cl_int error) {
  misuse.type = misuse.expected = allocation.type;
  misuse.created = allocation.stack;
  if (misuse.kind == Misuse::use_after_release) misuse.released = allocation.last_release;
  misuse.name = allocation.name;
  report(name_of(misuse.kind), misuse, allocation.type, {allocation.call_number, allocation.bytes},
         harm, error);
}

// The pointer was in no live allocation when it was set.
void Checks::check_pointer_argument(cl_command_queue queue, const KernelArgument& argument,
                                    Index kernel_name) {
  const std::optional<ObjectRecord> freed = recorder_.freed_allocations.at(argument.pointer);
  if (!freed || recorder_.allocations.at(argument.pointer) != nullptr || unseen.objects ||
      recorder_.allocations.at(address_of({argument.pointer}) - 1) != nullptr ||
      recorder_.objects.usable_record_of(handle(queue)) == nullptr)
    return;
  const void* const start = identity_of(*freed).handle.address;
  const bool is_sure = recorder_.quarantine.has(start) || !takes_ordinary_memory(queue);
  report_pointer(*freed,
                 {.kind = Misuse::use_after_release,
                  .route = Route::kernel_argument,
                  .reason = is_sure ? Reason::none : Reason::system_svm,
                  .kernel_name = kernel_name,
                  .position = argument.index},
                 is_sure ? harm_of_using(start, true) : Harm::none,
                 is_sure ? CL_INVALID_KERNEL_ARGS : CL_SUCCESS);
}

void Checks::not_quarantined(const void* pointer) {
  if (!recorder_.quarantine.is_on() || !recorder_.allocations.any()) return;
  const std::optional<ObjectRecord> freed = recorder_.freed_allocations.at(pointer);
  if (freed && recorder_.quarantine.has(identity_of(*freed).handle.address))
    report_pointer(*freed, {.kind = Misuse::use_after_release}, Harm::none, CL_INVALID_VALUE);
}

bool Checks::is_bad_free(const void* pointer, Handle user) {
  const ObjectRecord* allocation = recorder_.allocations.at(pointer);
  // A pointer that was an earlier allocation's own is more likely freed twice.
  if (allocation == nullptr || recorder_.objects.find_fault(svm_handle(pointer), true))
    return false;
  Reason reason = Reason::interior_pointer;
  if (allocation->handle == address_of({pointer})) {
    const ObjectRecord* known = recorder_.objects.usable_record_of(user);
    const ObjectRecord* given = known != nullptr ? context_of(recorder_.objects, *known) : nullptr;
    const ObjectRecord* own = context_of(recorder_.objects, *allocation);
    if (given == nullptr || own == nullptr || given == own) return false;
    reason = Reason::other_context;
  }
  report_pointer(*allocation, {.kind = Misuse::wrong_type, .reason = reason}, Harm::brief,
                 CL_INVALID_VALUE);
  return true;
}

void Checks::launch(cl_command_queue queue, cl_kernel kernel) {
  const ObjectRecord* launched = recorder_.objects.record_of(handle(kernel));
  if (launched == nullptr) return;
  std::vector<KernelArgument> dead;
  std::vector<KernelArgument> stray_pointers;
  for (const KernelArgument& argument : recorder_.kernel_arguments.at(launched->companion).lock()) {
    if (is_dead(argument)) dead.push_back(argument);
    if (argument.object.handle.address == nullptr) stray_pointers.push_back(argument);
  }
  for (const KernelArgument& argument : stray_pointers)
    check_pointer_argument(queue, argument, launched->kernel_name);

  for (const KernelArgument& argument : dead) {
    const auto object = recorder_.objects.find_same(argument.object);
    const MisuseRecord misuse{
        .kind = Misuse::use_after_release,
        .route = Route::kernel_argument,
        .type = argument.object.handle.type,
        .expected = argument.object.handle.type,
        .created = argument.created,
        .released = object ? object->last_release
                           : recorder_.last_releases.last_release(argument.object.call_number),
        .earlier_release = object ? object->earlier_release : 0,
        .kernel_name = launched->kernel_name,
        .position = argument.index};
    report(name_of(misuse.kind), misuse, misuse.type, {argument.object.call_number, argument.bytes},
           harm_of_using(argument.object.handle.address, !object), CL_INVALID_KERNEL_ARGS);
  }
}

void Checks::not_in_use(const void* allocation) {
  recorder_.memory_users.catch_up();
  const auto object = recorder_.objects.find(svm_handle(allocation));
  if (!object || object->references == 0) return;
  const auto report_free = [&](Proof proof, ledger::BlockingCallRecord::Command user) {
    const ledger::FreeInUseRecord free{.type = object->type,
                                       .proof = proof,
                                       .created = object->stack,
                                       .enqueued = user.stack,
                                       .kernel_name = user.kernel_name,
                                       .name = object->name};
    report("freed-in-use", free, object->type, {object->call_number, object->bytes},
           proof != Proof::none ? Harm::lasting : Harm::brief,
           proof != Proof::none ? CL_INVALID_OPERATION : CL_SUCCESS);
  };
  Commands& commands = recorder_.commands;
  const auto enqueue_of = [&](CommandId id) {
    return commands.log_of(id)->enqueue_of(id.number());
  };
  for (const CommandId user : recorder_.memory_users.in_flight(*object)) {
    if (commands.waits_for_user_event(user))
      return report_free(Proof::user_event, enqueue_of(user));
    if (const KeptEvent kept = find_unfinished_user(*commands.queue(user.queue()), user);
        kept.event != nullptr)
      return report_free(Proof::status, {kept.stack, kept.kernel_name});
  }

  // The device may have been quick enough, but the program cannot know that.
  if (InCallback::follows_unknown_commands() || unseen.events) return;
  bool is_unsure = false;
  for (const CommandId user : recorder_.memory_users.users_of(*object)) {
    const Waited waited = commands.waited(user);
    if (waited == Waited::no) return report_free(Proof::none, enqueue_of(user));
    is_unsure = is_unsure || waited == Waited::perhaps;
  }
  if (is_unsure) recorder_.ledger.count_skip(ledger::Check::freed_in_use);
}

}  // namespace clleak::layer
