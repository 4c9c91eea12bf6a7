#include "layer/calls/checks.hpp"

#include <algorithm>
#include <cstdlib>
#include <iterator>

#include "common/ledger/object_words.hpp"
#include "common/ledger/run_protocol.hpp"
#include "common/platform/inlining.hpp"
#include "common/platform/processes.hpp"
#include "layer/calls/callbacks.hpp"
#include "layer/calls/completion.hpp"
#include "layer/process/log.hpp"

namespace clleak::layer {
namespace {

using ledger::Misuse;
using ledger::MisuseRecord;
using ledger::Proof;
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

}  // namespace

template <class Record>
CLLEAK_RARE_PATH void Checks::report(const char* kind, Record fault, ObjectType subject,
                                     Faults::Object object, cl_int error) {
  if (stack_ == 0) stack_ = recorder_.stacks.capture(call_, subject);
  const OnMisuse response = error != CL_SUCCESS ? recorder_.on_misuse : OnMisuse::forward;
  fault.stack = stack_;
  fault.blocked = response != OnMisuse::forward ? 1 : 0;
  recorder_.faults.add(call_, fault, object);
  if (response == OnMisuse::block && refusal_ == CL_SUCCESS) refusal_ = error;
  if (response != OnMisuse::abort) return;
  say(std::string(kind) + " in " + call_ + ": aborting, as on-misuse asks" +
      report_hint(this_process()));
  std::abort();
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
    } else if ((!ledger::in_use(object->sequence) && may_be_unseen(handle.type)) ||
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
                            .earlier_release = is_dead ? object->earlier_release : 0,
                            .kernel_name = object->kernel_name,
                            .name = object->name,
                            .position = position};
  const bool in_enqueue = route == Route::wait_list &&
                          std::string_view(call_).find("WaitForEvents") == std::string_view::npos;
  const cl_int error = in_enqueue ? CL_INVALID_EVENT_WAIT_LIST : error_for(handle.type);
  report(name_of(kind), misuse, handle.type, {object->call_number, object->bytes},
         kind != Misuse::null_handle ? error : CL_SUCCESS);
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
  if (argument.pointer != nullptr)
    return !recorder_.allocations.containing(argument.pointer) && !unseen.objects;
  const ObjectRecord* object = recorder_.objects.usable_record_of(argument.object.handle);
  return object == nullptr || object->call_number != argument.object.call_number;
}

void Checks::launch(cl_kernel kernel) {
  const ObjectRecord* launched = recorder_.objects.record_of(handle(kernel));
  if (launched == nullptr) return;
  std::vector<KernelArgument> dead;
  recorder_.kernel_arguments.at(launched->companion)
      .with_arguments([&](const std::vector<KernelArgument>& arguments) {
        std::ranges::copy_if(arguments, std::back_inserter(dead),
                             [&](const KernelArgument& argument) { return is_dead(argument); });
      });

  for (const KernelArgument& argument : dead) {
    const auto object = recorder_.objects.find(argument.object.handle);
    MisuseRecord misuse{};
    misuse.kind = Misuse::use_after_release;
    misuse.route = Route::kernel_argument;
    misuse.position = argument.index;
    misuse.type = misuse.expected = argument.object.handle.type;
    misuse.created = argument.created;
    const bool has_record = object && object->call_number == argument.object.call_number;
    misuse.released = has_record
                          ? object->last_release
                          : recorder_.last_releases.last_release(argument.object.call_number);
    misuse.earlier_release = has_record ? object->earlier_release : 0;
    misuse.kernel_name = launched->kernel_name;
    report(name_of(misuse.kind), misuse, misuse.type, {argument.object.call_number, argument.bytes},
           CL_INVALID_KERNEL_ARGS);
  }
}

void Checks::not_in_use(const void* allocation) {
  const auto object = recorder_.objects.find(svm_handle(allocation));
  if (!object) return;
  ledger::FreeInUseRecord free{
      .type = object->type, .created = object->stack, .name = object->name};
  const auto report_free = [&](cl_int error) {
    report("freed-in-use", free, object->type, {object->call_number, object->bytes}, error);
  };
  for (const CommandId user : recorder_.memory_users.in_flight(*object)) {
    Queue& queue = *recorder_.commands.queue(user.queue());
    if (recorder_.commands.waits_for_user_event(user)) {
      free.proof = Proof::user_event;
      std::tie(free.enqueued, free.kernel_name) = queue.origin_of(user.number());
    } else {
      const AllocationUsers::User unfinished = find_unfinished_user(queue, user);
      if (unfinished.kept.event == nullptr) continue;
      free.proof = Proof::status;
      free.enqueued = unfinished.stack;
      free.kernel_name = unfinished.kernel_name;
    }
    return report_free(CL_INVALID_OPERATION);
  }

  // The device may have been quick enough, but the program cannot know that.
  Commands& commands = recorder_.commands;
  if (InCallback::follows_unknown_commands() || unseen.events || commands.may_have_missed_waits())
    return;
  for (const CommandId user : recorder_.memory_users.users_of(*object)) {
    if (!commands.is_unwaited(user)) continue;
    std::tie(free.enqueued, free.kernel_name) =
        commands.queue(user.queue())->origin_of(user.number());
    return report_free(CL_SUCCESS);
  }
}

}  // namespace clleak::layer
