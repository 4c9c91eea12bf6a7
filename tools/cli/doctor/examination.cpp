#include "tools/cli/doctor/examination.hpp"

#define CL_TARGET_OPENCL_VERSION 120
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include <CL/cl.h>
#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>
#include <filesystem>

#include "clleak/shared/ledger_folder.hpp"
#include "clleak/shared/text.hpp"

namespace clleak {
namespace {

namespace fs = std::filesystem;

constexpr unsigned seconds_allowed = 60;

// Each fact is written as soon as it is known, so that a crash loses none.
enum class Fact : char {
  preloaded = 'a',
  loader_path,
  loader_name,
  loader_error,
  platform,
  device,
  context,
  vendors,
  driver_error,
  layer_error
};

std::string file_of(void* function) {
  Dl_info library{};
  std::error_code ignored;
  return ::dladdr(function, &library) != 0 ? fs::weakly_canonical(library.dli_fname, ignored) : "";
}

template <class Query, class... Arguments>
std::string ask(Query query, Arguments... arguments) {
  std::array<char, 1024> text{};
  query(arguments..., text.size() - 1, text.data(), nullptr);
  return std::string(trimmed(text.data()));
}

class Examiner {
 public:
  explicit Examiner(int facts) : facts_(facts) {}

  void run(const std::string& layer) {
    if (void* early = ::dlsym(RTLD_DEFAULT, "clGetPlatformIDs"))
      tell(Fact::preloaded, file_of(early));
    loader_ = ::dlopen("libOpenCL.so.1", RTLD_LAZY);
    void* entry = loader_ != nullptr ? ::dlsym(loader_, "clGetPlatformIDs") : nullptr;
    if (entry == nullptr) return tell(Fact::loader_error, ::dlerror());
    tell(Fact::loader_path, file_of(entry));
    name_loader();
    if (try_platforms() == 0) try_drivers();
    if (::dlopen(layer.c_str(), RTLD_NOW) == nullptr) tell(Fact::layer_error, ::dlerror());
  }

 private:
#define FROM_LOADER(name) reinterpret_cast<decltype(&(name))>(::dlsym(loader_, #name))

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

  [[nodiscard]] cl_uint try_platforms() const {
    std::array<cl_platform_id, 64> platforms{};
    cl_uint count = 0;
    if (FROM_LOADER(clGetPlatformIDs)(platforms.size(), platforms.data(), &count) != CL_SUCCESS)
      return 0;
    for (cl_platform_id platform : platforms) {
      if (platform == nullptr) break;
      const auto query = FROM_LOADER(clGetPlatformInfo);
      tell(Fact::platform, ask(query, platform, CL_PLATFORM_NAME) + " (" +
                               ask(query, platform, CL_PLATFORM_VERSION) + ")");
      try_devices(platform);
    }
    return count;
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

  // A loader skips a driver that does not load without a word.
  void try_drivers() const {
    std::string vendors = environment_variable("OCL_ICD_VENDORS");
    if (vendors.empty()) vendors = "/etc/OpenCL/vendors";
    tell(Fact::vendors, vendors);
    for (const fs::path& file :
         vendors.ends_with(".icd") ? std::vector<fs::path>{vendors} : entries_of(vendors)) {
      if (file.extension() != ".icd") continue;
      const std::string driver(trimmed(read_file(file)));
      const char* error = ::dlopen(driver.c_str(), RTLD_LAZY) != nullptr
                              ? "it loads, but offers no platform"
                              : ::dlerror();
      tell(Fact::driver_error, file.string() + ": " + error);
    }
  }

  int facts_;
  void* loader_ = nullptr;
};

void learn(Examination& found, Fact fact, std::string text) {
  switch (fact) {
    case Fact::preloaded: found.preloaded = std::move(text); break;
    case Fact::loader_path: found.loader_path = std::move(text); break;
    case Fact::loader_name: found.loader_name = std::move(text); break;
    case Fact::loader_error: found.loader_error = std::move(text); break;
    case Fact::platform: found.platforms.push_back({std::move(text), {}}); break;
    case Fact::device: found.platforms.back().devices.push_back(std::move(text)); break;
    case Fact::context: ++found.contexts; break;
    case Fact::vendors: found.vendors = std::move(text); break;
    case Fact::driver_error: found.driver_errors.push_back(std::move(text)); break;
    case Fact::layer_error: found.layer_error = std::move(text); break;
  }
}

std::string death_of(int status) {
  if (!WIFSIGNALED(status))
    return WEXITSTATUS(status) == 0 ? ""
                                    : "exited with status " + std::to_string(WEXITSTATUS(status));
  return WTERMSIG(status) == SIGALRM ? "hung for a minute"
                                     : "died: " + std::string(::strsignal(WTERMSIG(status)));
}

}  // namespace

Examination examine(std::vector<std::string> environment, const std::string& layer) {
  const UniqueFd facts(::memfd_create("facts", MFD_CLOEXEC));
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
  const pid_t child = facts ? ::fork() : -1;
  if (child < 0) throw_system_error("cannot start a process");
  if (child == 0) {
    std::vector<char*> variables = exec_array(environment);
    environ = variables.data();
    ::alarm(seconds_allowed);
    Examiner(facts.get()).run(layer);
    ::_exit(0);
  }
  int status = 0;
  ::waitpid(child, &status, 0);

  Examination found;
  for (const std::string& fact :
       split(read_file("/proc/self/fd/" + std::to_string(facts.get())), '\0')) {
    learn(found, static_cast<Fact>(fact.front()), fact.substr(1));
  }
  found.death = death_of(status);
  return found;
}

}  // namespace clleak
