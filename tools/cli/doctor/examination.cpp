#include "tools/cli/doctor/examination.hpp"

#define CL_TARGET_OPENCL_VERSION 120
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include <CL/cl.h>

#include <array>

#include "common/platform/files.hpp"
#include "common/platform/modules.hpp"
#include "common/text/strings.hpp"

namespace clleak {
namespace {

// Each fact is written as soon as it is known, so that a crash loses none.
enum class Fact : char {
  loader_path = 'a',
  loader_name,
  loader_error,
  platform,
  device,
  context,
  layer_error
};

template <class Query, class... Arguments>
std::string ask(Query query, Arguments... arguments) {
  std::array<char, 1024> text{};
  query(arguments..., text.size() - 1, text.data(), nullptr);
  return std::string(trimmed(text.data()));
}

class Examiner {
 public:
  explicit Examiner(int facts) : facts_(facts) {}

  void run(const Subject& subject) {
    loader_ = open_library(subject.loader, Binding::lazy);
    void* entry = loader_ != nullptr ? find_symbol(loader_, "clGetPlatformIDs") : nullptr;
    if (entry == nullptr) return tell(Fact::loader_error, library_error());
    // On Windows the entry is the stand-in's jump, which is in no module. There a handle is an
    // address.
    const std::string path = module_path_at(entry);
    tell(Fact::loader_path, path.empty() ? module_path_at(loader_) : path);
    if (!subject.stand_in.empty()) loader_ = open_library(subject.stand_in, Binding::lazy);
    if (loader_ == nullptr) return tell(Fact::layer_error, library_error());
    name_loader();
    try_platforms();
    if (open_library(subject.layer, Binding::now) == nullptr)
      tell(Fact::layer_error, library_error());
  }

 private:
#define FROM_LOADER(name) reinterpret_cast<decltype(&(name))>(find_symbol(loader_, #name))

  void tell(Fact fact, const std::string& text) const {
    write_all(facts_, static_cast<char>(fact) + text + '\0');
  }

  // ocl-icd and Khronos' loader both answer to this.
  void name_loader() const {
    constexpr cl_uint version = 2;
    constexpr cl_uint name = 3;
    const auto look_up = FROM_LOADER(clGetExtensionFunctionAddress);
    void* function = look_up != nullptr ? look_up("clGetICDLoaderInfoOCLICD") : nullptr;
    if (function == nullptr) return;
    const auto query = reinterpret_cast<cl_int (*)(cl_uint, size_t, void*, size_t*)>(function);
    const std::string known = ask(query, name);
    tell(Fact::loader_name,
         (known == "OpenCL ICD Loader" ? "ocl-icd" : known) + " " + ask(query, version));
  }

  void try_platforms() const {
    std::array<cl_platform_id, 64> platforms{};
    cl_uint count = 0;
    if (FROM_LOADER(clGetPlatformIDs)(platforms.size(), platforms.data(), &count) != CL_SUCCESS)
      return;
    for (cl_platform_id platform : platforms) {
      if (platform == nullptr) break;
      const auto query = FROM_LOADER(clGetPlatformInfo);
      tell(Fact::platform, ask(query, platform, CL_PLATFORM_NAME) + " (" +
                               ask(query, platform, CL_PLATFORM_VERSION) + ")");
      try_devices(platform);
    }
  }

  void try_devices(cl_platform_id platform) const {
    std::array<cl_device_id, 64> devices{};
    FROM_LOADER(clGetDeviceIDs)
    (platform, CL_DEVICE_TYPE_ALL, devices.size(), devices.data(), nullptr);
    for (cl_device_id device : devices) {
      if (device != nullptr)
        tell(Fact::device, ask(FROM_LOADER(clGetDeviceInfo), device, CL_DEVICE_NAME));
    }
    if (devices.front() == nullptr) return;
    if (cl_context context =
            FROM_LOADER(clCreateContext)(nullptr, 1, devices.data(), nullptr, nullptr, nullptr)) {
      tell(Fact::context, "");
      FROM_LOADER(clReleaseContext)(context);
    }
  }

  int facts_;
  void* loader_ = nullptr;
};

void learn(Examination& found, Fact fact, std::string text) {
  switch (fact) {
    case Fact::loader_path: found.loader_path = std::move(text); break;
    case Fact::loader_name: found.loader_name = std::move(text); break;
    case Fact::loader_error: found.loader_error = std::move(text); break;
    case Fact::platform: found.platforms.push_back({std::move(text), {}}); break;
    case Fact::device: found.platforms.back().devices.push_back(std::move(text)); break;
    case Fact::context: ++found.contexts; break;
    case Fact::layer_error: found.layer_error = std::move(text); break;
  }
}

}  // namespace

void probe(int output, const Subject& subject) { Examiner(output).run(subject); }

Examination examine(std::vector<std::string> environment, const Subject& subject) {
  constexpr unsigned seconds_allowed = 60;
  const TrialResult trial = run_probe(std::move(environment), subject, seconds_allowed);
  Examination found;
  for (const std::string& fact : split(trial.output, '\0'))
    learn(found, static_cast<Fact>(fact.front()), fact.substr(1));
  found.death = trial.timed_out ? "hung for a minute" : trial.failure;
  return found;
}

}  // namespace clleak
