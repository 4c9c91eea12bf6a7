#include "device.hpp"

#include <array>
#include <cstdlib>
#include <string>

#include "kernels/empty.hpp"
#include "ok.hpp"

namespace generator {
namespace {

std::string roll_script(Dice& dice, bool is_lazy) {
  constexpr std::array paces = {0, 30, 90, 100};
  std::string script = "pace=" + std::to_string(paces.at(dice.below(paces.size())));
  script += " memory=" + std::to_string(fake_device_bytes);
  if (is_lazy) script += " lazy=1";
  // Under this name the layer asks freely, which it must not do where a question flushes.
  if (dice.one_in(2) && !is_lazy) script += " platform=Portable_Computing_Language";
  if (dice.one_in(4)) script += " callbacks=never";
  if (dice.one_in(4)) script += " late=" + std::to_string(1 + dice.below(20));
  if (dice.one_in(4)) script += " order=newest";
  return script;
}

std::string platform_text(cl_platform_id platform, cl_platform_info name) {
  std::array<char, 256> text{};
  ok(clGetPlatformInfo(platform, name, text.size(), text.data(), nullptr));
  return text.data();
}

bool has_bit(cl_device_id device, cl_device_info name, cl_bitfield bit) {
  cl_bitfield bits = 0;
  return clGetDeviceInfo(device, name, sizeof bits, &bits, nullptr) == CL_SUCCESS &&
         (bits & bit) != 0;
}

}  // namespace

Device::Device(Dice& dice) : is_lazy(dice.one_in(3)) {
  ::setenv("FAKE_DRIVER", roll_script(dice, is_lazy).c_str(), 1);
  cl_platform_id platform = nullptr;
  ok(clGetPlatformIDs(1, &platform, nullptr));
  ok(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &id, nullptr));
  is_real = platform_text(platform, CL_PLATFORM_VENDOR) != "fake";
  if (is_real) {
    is_lazy = platform_text(platform, CL_PLATFORM_NAME) == "rusticl";
    has_svm = has_bit(id, CL_DEVICE_SVM_CAPABILITIES, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER);
    has_out_of_order =
        has_bit(id, CL_DEVICE_QUEUE_ON_HOST_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  }
  context = made(clCreateContext(nullptr, 1, &id, nullptr, nullptr, nullptr));
  shared_queue = made(clCreateCommandQueue(context, id, 0, nullptr));
  const char* source = kernels::empty;
  program = made(clCreateProgramWithSource(context, 1, &source, nullptr, nullptr));
  ok(clBuildProgram(program, 1, &id, "-w", nullptr, nullptr));
}

Device::~Device() {
  ok(clReleaseProgram(program));
  ok(clReleaseCommandQueue(shared_queue));
  ok(clReleaseContext(context));
}

}  // namespace generator
