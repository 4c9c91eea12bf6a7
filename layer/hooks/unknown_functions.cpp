#include "layer/hooks/unknown_functions.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "layer/calls/call_under_way.hpp"
#include "layer/calls/checks.hpp"
#include "layer/calls/quarantine_calls.hpp"

namespace clleak::layer {
namespace {

struct UnknownFunction {
  std::string name;
  void* address;
  bool leaves_gap;
};

// The first of the stubs are kept for the functions that leave a gap. Once they are used up, a
// further such function counts as called as soon as it is looked up. Once the rest are used up, a
// further function of any other name goes unwatched.
constexpr std::size_t stubs_for_gaps = 64;
constexpr std::size_t stub_count = 256;
std::array<std::atomic<const UnknownFunction*>, stub_count> unknown_functions;

bool enqueues(std::string_view name) { return name.starts_with("clEnqueue"); }

// By the habits of OpenCL's names.
bool creates_or_enqueues(std::string_view name) {
  constexpr std::array<std::string_view, 4> verbs = {"clCreate", "clImport", "clClone", "clRemap"};
  return enqueues(name) ||
         std::ranges::any_of(verbs,
                             [&](std::string_view verb) { return name.starts_with(verb); }) ||
         (name.find("Alloc") != std::string_view::npos && !name.starts_with("clGet"));
}

void note_gap(std::string_view name) {
  (enqueues(name) ? unseen.events : unseen.objects) = true;
  if (!unseen.has_function.exchange(true))
    name.copy(unseen.function.data(), unseen.function.size() - 1);
  record([&](Recorder& recorder) {
    const Index text = recorder.names.intern(name);
    for (Index& index : recorder.ledger.header().unknown_extensions) {
      Index known = 0;
      if (std::atomic_ref(index).compare_exchange_strong(known, text) || known == text) return;
    }
  });
}

// A stub knows no signature. It passes on every register that can hold an argument, and more of the
// stack than any OpenCL function takes. On Windows it leaves out the registers for floating-point
// numbers: those serve only the first four arguments, where OpenCL has no such number.
template <class... Words>
struct Stubs {
  CLLEAK_SIDE_PATH static std::uintptr_t call(const UnknownFunction& function, Words... words) {
    const auto frame = CLLEAK_THIS_FRAME;
    if (function.leaves_gap) {
      if (current_recorder() == nullptr) open_ledger_if_forked(function.name.c_str(), frame);
      note_gap(function.name);
    }
    // The ledger's list of functions lacks it, but a stack has its name too.
    const CallUnderWay under_way(CallState::under_way);
    record([&](Recorder& recorder) {
      locate_call(
          recorder.stacks.capture_known(frame, function.name.c_str(), ObjectType::context).stack);
    });
    // If it returns a dead handle's address, that is taken for a new object.
    const auto result = reinterpret_cast<std::uintptr_t (*)(Words...)>(function.address)(words...);
    record([&](Recorder& recorder) {
      recorder.objects.forget_if_dead(std::bit_cast<void*>(result));
      give_back_revived(recorder, {std::bit_cast<void*>(result), ObjectType::link});
    });
    return result;
  }

  template <std::size_t index>
  static std::uintptr_t CL_API_CALL stub(Words... words) {
    const std::uintptr_t result = call(*unknown_functions[index].load(), words...);
    // A tail call would write those words back, and some of them are the caller's variables.
    std::atomic_signal_fence(std::memory_order_seq_cst);
    return result;
  }

  template <std::size_t... indexes>
  static void* at(std::size_t index, std::index_sequence<indexes...> /*all*/) {
    return reinterpret_cast<void*>(std::array{stub<indexes>...}[index]);
  }
};

template <class Type, std::size_t>
using Repeat = Type;

template <std::size_t... integers, std::size_t... floats>
void* stub_at(std::size_t index, std::index_sequence<integers...>, std::index_sequence<floats...>) {
  return Stubs<Repeat<std::uintptr_t, integers>..., Repeat<double, floats>...>::at(
      index, std::make_index_sequence<stub_count>());
}

}  // namespace

void* watch_for_calls(std::string_view name, void* function) {
  const KeepErrno keep_errno;
  const bool leaves_gap = creates_or_enqueues(name);
  try {
    auto wanted =
        std::make_unique<UnknownFunction>(UnknownFunction{std::string(name), function, leaves_gap});
    const std::size_t end = leaves_gap ? stubs_for_gaps : stub_count;
    for (std::size_t index = leaves_gap ? 0 : stubs_for_gaps; index < end; ++index) {
      const UnknownFunction* known = nullptr;
      if (unknown_functions[index].compare_exchange_strong(known, wanted.get()))
        known = wanted.release();
      if (known->address == function && known->name == name)
        return stub_at(index, std::make_index_sequence<20>(), std::make_index_sequence<8>());
    }
  } catch (const std::bad_alloc&) {
  }
  if (leaves_gap) note_gap(name);  // with no stub, any call would go unnoticed
  return function;
}

}  // namespace clleak::layer
