// How loaders start and shut down a layer.
#include <CL/cl_layer.h>
#include <dlfcn.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <iostream>

#include "scenario.hpp"
#include "stub_driver.hpp"

namespace {

struct Loader {
  template <class Function>
  Function entry(const char* name) const {
    return reinterpret_cast<Function>(::dlsym(layer, name));
  }

  // The table has exactly that many entries, and only lives during the call.
  cl_int start(cl_uint entries) {
    std::vector<void*> table(entries);
    std::memcpy(table.data(), &stub::driver(),
                std::min(sizeof(cl_icd_dispatch), entries * sizeof(void*)));
    return entry<cl_int (*)(cl_uint, void*, cl_uint*, const cl_icd_dispatch**, void*)>(
        "clInitLayerWithProperties")(entries, table.data(), &hooked, &hooks, nullptr);
  }

  void shut_down() const {
    expect(entry<cl_int (*)()>("clDeinitLayer")() == CL_SUCCESS, "the layer to shut down");
    ::dlclose(layer);
  }

  [[nodiscard]] cl_context create() const {
    return hooks->clCreateContextFromType(nullptr, 0, nullptr, nullptr, nullptr);
  }

  void* layer = ::dlopen(std::getenv("OPENCL_LAYERS"), RTLD_LAZY);
  const cl_icd_dispatch* hooks = nullptr;
  cl_uint hooked = 0;
};

}  // namespace

SCENARIO(layer_info) {
  const Loader loader;
  const auto ask = loader.entry<decltype(&clGetLayerInfo)>("clGetLayerInfo");
  cl_layer_api_version version = 0;
  std::array<char, 64> name{};
  size_t size = 0;
  std::cout << ask(CL_LAYER_API_VERSION, sizeof version, &version, nullptr) << ' ' << version << ' '
            << ask(CL_LAYER_NAME, 0, nullptr, &size) << ' '
            << ask(CL_LAYER_NAME, size - 1, name.data(), nullptr) << ' '
            << ask(0, 0, nullptr, &size) << ' ' << ask(CL_LAYER_NAME, size, name.data(), nullptr)
            << ' ' << name.data();
}

SCENARIO(table_size) {
  Loader loader;
  const cl_int status = loader.start(number("entries", 0));
  std::cout << status << ' ' << loader.hooked;
  if (status == CL_SUCCESS) expect(loader.create() != nullptr, "a context");
}

// Two contexts from two loaders in turn; the second loader releases the first one's.
SCENARIO(restarted_layer) {
  cl_context earlier = nullptr;
  for (int round = 0; round < 2; ++round) {
    Loader loader;
    expect(loader.start(149) == CL_SUCCESS, "the layer to start");
    if (earlier != nullptr) loader.hooks->clReleaseContext(earlier);
    earlier = loader.create();
    if (!has_argument("no-shutdown")) loader.shut_down();
  }
}
