#pragma once

#include <CL/cl.h>

#include "dice.hpp"
#include "peak.hpp"

namespace generator {

// More than any correct mix needs.
inline constexpr std::size_t fake_device_bytes = std::size_t{1} << 32U;

// What all the threads of a program share, and what its driver can do.
struct Device {
  // It rolls a script for the fake driver, which any other driver ignores.
  explicit Device(Dice& dice);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  cl_device_id id = nullptr;
  cl_context context = nullptr;
  cl_program program = nullptr;
  cl_command_queue shared_queue = nullptr;  // in order
  Peak peak;

  // The fake driver runs only inside a call, so a program cannot poll it or wait for a callback.
  // It also lacks samplers, the commands on images, and the copy of SVM.
  bool is_real = false;
  bool is_lazy = false;  // it starts nothing before a flush
  bool has_svm = true;
  bool has_out_of_order = true;
};

}  // namespace generator
