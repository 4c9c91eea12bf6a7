#pragma once

#include <CL/cl.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <memory>
#include <new>
#include <utility>

namespace clleak::layer {

// Puts `run` between the driver and a callback of the program's. It gets that function, and then
// the driver's arguments.
//
// A driver may never call back, and does not say so, so nothing may be allocated for each callback.
// Instead, each function of the program's gets a stub for good, and its data passes through.
template <auto run, class... Arguments>
class CallbackStubs {
 public:
  using Function = void(CL_CALLBACK*)(Arguments..., void*);

  // Calls `forward` with what to give the driver in place of those two, and returns its status.
  static cl_int pass(Function callback, void* data, auto forward) {
    if (callback == nullptr) return forward(callback, data);
    if (const Function stub = stub_for(callback, std::make_index_sequence<stub_count>()))
      return forward(stub, data);
    // Only a program that generates its callbacks has so many.
    auto* const packed = new (std::nothrow) Packed{callback, data};
    if (packed == nullptr) return forward(callback, data);
    const cl_int status = forward(unpack, static_cast<void*>(packed));
    if (status != CL_SUCCESS) delete packed;
    return status;
  }

  // For a callback that may come many times, or has no data of its own. It stays as it is if all
  // stubs are taken.
  static Function lasting(Function callback) {
    const Function stub =
        callback != nullptr ? stub_for(callback, std::make_index_sequence<stub_count>()) : nullptr;
    return stub != nullptr ? stub : callback;
  }

 private:
  static constexpr std::size_t stub_count = 64;

  struct Packed {
    Function callback;
    void* data;
  };

  template <std::size_t index>
  static void CL_CALLBACK stub(Arguments... arguments, void* data) {
    run(callbacks[index].load(), arguments..., data);
  }

  static void CL_CALLBACK unpack(Arguments... arguments, void* packed) {
    const auto [callback, data] = *std::unique_ptr<Packed>(static_cast<Packed*>(packed));
    run(callback, arguments..., data);
  }

  // Null if all are taken.
  template <std::size_t... indexes>
  static Function stub_for(Function callback, std::index_sequence<indexes...> /*all*/) {
    static constexpr std::array<Function, stub_count> stubs = {stub<indexes>...};
    for (std::size_t index = 0; index < stub_count; ++index) {
      Function known = callbacks[index].load();
      if (known == nullptr && callbacks[index].compare_exchange_strong(known, callback))
        known = callback;
      if (known == callback) return stubs[index];
    }
    return nullptr;
  }

  static inline std::array<std::atomic<Function>, stub_count> callbacks{};
};

}  // namespace clleak::layer
