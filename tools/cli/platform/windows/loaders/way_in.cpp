#include "tools/cli/loaders/way_in.hpp"

#include <algorithm>
#include <filesystem>
#include <stdexcept>

#include "common/ledger/run_protocol.hpp"
#include "common/options/options_variable.hpp"
#include "common/platform/processes.hpp"
#include "common/platform/windows/child_in_job.hpp"
#include "common/platform/windows/injection.hpp"
#include "common/text/module_names.hpp"
#include "tools/cli/platform/windows/loaders/stand_in_use.hpp"
#include "tools/cli/platform/windows/symbols/image_file.hpp"

namespace clleak {
namespace {

constexpr const char* usual_loader = "OpenCL.dll";

std::string stand_in_file(const std::string& folder) { return folder + "/" CLLEAK_STAND_IN_NAME; }

std::runtime_error refusal_of_32_bits(const std::string& program) {
  return std::runtime_error(program +
                            " is a 32-bit program, and clleak can audit only 64-bit ones");
}

std::string checked_loader(const std::string& path) {
  if (!is_readable(path)) throw_system_error("--loader: cannot read " + path);
  const ImageFile file(path);
  if (file.image().is_32_bit()) throw std::runtime_error("--loader: " + path + " is a 32-bit DLL");
  if (file.image().find_export("clGetPlatformIDs") == nullptr)
    throw std::runtime_error("--loader: " + path +
                             " is no loader: it does not export clGetPlatformIDs");
  return std::filesystem::absolute(path).generic_string();
}

// The DLL from which the program imports OpenCL's functions, or an empty string.
std::string linked_library(const std::string& program) {
  const ImageFile file(program);
  for (const Image::Import& import : file.image().imports()) {
    if (import.name == "clGetPlatformIDs" || has_loaders_name(import.library))
      return std::string(import.library);
  }
  return {};
}

// The stand-in goes into every process, since a loader's layers cannot be relied on.
class WayInOnWindows : public WayIn {
 public:
  WayInOnWindows(std::string program, const Installation& installation, const Options& options)
      : program_(std::move(program)),
        stand_in_folder_(installation.stand_in_folder),
        loader_(options.loader.empty() ? "" : checked_loader(options.loader)),
        takes_any_name_(options.preload || !loader_.empty()) {
    if (!is_readable(stand_in_file(stand_in_folder_)))
      throw_system_error("cannot find the stand-in at " + stand_in_file(stand_in_folder_));
    if (ImageFile(program_).image().is_32_bit()) throw refusal_of_32_bits(program_);
  }

  void apply_to(std::vector<std::string>& /*environment*/) const override {}

  [[nodiscard]] std::string options_of_stand_in() const override {
    return (takes_any_name_ ? ":preload=1" : "") +
           (loader_.empty() ? "" : ":loader=" + quoted_value(loader_));
  }

  [[nodiscard]] std::string warning() const override { return {}; }

  [[nodiscard]] std::unique_ptr<Child> make_child(
      const std::vector<std::string>& command,
      std::vector<std::string> environment) const override {
    auto child = std::make_unique<ChildInJob>(command, environment);
    const bool is_audited = std::ranges::any_of(environment, [](const std::string& entry) {
      return sets_variable(entry, run_folder_variable);
    });
    const SuspendedProcess& made = child->suspended();
    if (!made.process || !is_audited || give_stand_in(made, stand_in_folder_, environment))
      return child;
    // The file of a .NET program does not show it.
    if (BOOL is_32_bit = FALSE;
        ::IsWow64Process(handle_of(made.process), &is_32_bit) != FALSE && is_32_bit != FALSE)
      throw refusal_of_32_bits(program_);
    throw std::runtime_error("cannot put the stand-in into " + program_ +
                             ", which may allow only DLLs that Microsoft has signed");
  }

  [[nodiscard]] std::optional<Obstacle> obstacle() const override {
    const std::string linked = linked_library(program_);
    if (linked.empty() || has_loaders_name(linked) || takes_any_name_) return {};
    return Obstacle{
        program_ + " gets OpenCL from " + linked + ", which is not named " + usual_loader,
        "Pass --preload."};
  }

  [[nodiscard]] std::int32_t error_of_unseen_search() const override { return 0; }

  LoaderToTry choose_loader_to_try() override {
    const std::string linked = linked_library(program_);
    LoaderToTry choice{loader_, {}, "a loader may have no layers, or ignore them", !linked.empty()};
    if (!loader_.empty()) return choice;
    // The program's own folder comes first, and then those that are the same for this process.
    choice.loader = linked.empty() ? usual_loader : linked;
    const std::string beside = program_.substr(0, program_.rfind('/') + 1) + choice.loader;
    if (!program_.empty() && file_exists(beside)) choice.loader = beside;
    return choice;
  }

 private:
  std::string program_;
  std::string stand_in_folder_;
  std::string loader_;
  bool takes_any_name_;
};

}  // namespace

bool give_stand_in(const SuspendedProcess& child, const std::string& folder,
                   const std::vector<std::string>& environment) {
  std::vector<std::string> of_run;
  std::ranges::copy_if(environment, std::back_inserter(of_run), [](const std::string& entry) {
    return entry.starts_with("CLLEAK_") || sets_variable(entry, layers_variable) ||
           sets_variable(entry, keep_loader_variable);
  });
  return inject(handle_of(child.process), handle_of(child.thread), stand_in_file(folder), of_run);
}

std::unique_ptr<WayIn> plan_way_in(const std::string& program, const Installation& installation,
                                   const Options& options, const std::string& /*run_folder*/) {
  return std::make_unique<WayInOnWindows>(program, installation, options);
}

}  // namespace clleak
