// Has a logger of the same name as the layer's, and makes the layer say a line.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

int main() try {
  spdlog::set_default_logger(spdlog::stdout_logger_st("clleak"));
  spdlog::set_pattern("[own] %v");
  cl_context context =
      clCreateContextFromType(nullptr, CL_DEVICE_TYPE_ALL, nullptr, nullptr, nullptr);
  clReleaseContext(context);
  spdlog::info("{}", clReleaseContext(context));
  spdlog::shutdown();
} catch (...) {
  return 3;
}
