// What the demos share.
#pragma once

#include <CL/opencl.hpp>

#include <exception>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

namespace demo {

// A CPU device if there is one, as that is what every machine can have.
inline cl::Device pick_device() {
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);
  for (const cl_device_type type :
       {cl_device_type{CL_DEVICE_TYPE_CPU}, cl_device_type{CL_DEVICE_TYPE_ALL}}) {
    for (const cl::Platform& platform : platforms) {
      cl_device_id device = nullptr;
      if (clGetDeviceIDs(platform(), type, 1, &device, nullptr) == CL_SUCCESS)
        return cl::Device(device);
    }
  }
  throw std::runtime_error("no OpenCL device");
}

inline cl::Program build(const cl::Context& context, const char* source) {
  cl::Program program(context, source);
  program.build("-w");
  return program;
}

// Turns an exception into a message and a failing status.
template <class Body>
int run(Body body) {
  try {
    body();
    return 0;
  } catch (const cl::Error& error) {
    std::cerr << error.what() << " failed with " << error.err() << '\n';
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
  }
  return 1;
}

}  // namespace demo
