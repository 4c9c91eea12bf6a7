#include "tools/cli/loaders/way_in.hpp"

#include "common/options/options_variable.hpp"
#include "common/platform/linux/forked_child.hpp"
#include "common/stand_in/names.hpp"
#include "tools/cli/platform/linux/loaders/front_library.hpp"
#include "tools/cli/platform/linux/loaders/heap_preload.hpp"
#include "tools/cli/platform/linux/loaders/neighbours.hpp"
#include "tools/cli/platform/linux/loaders/obstacles.hpp"
#include "tools/cli/platform/linux/loaders/program_loader.hpp"

namespace clleak {
namespace {

// It goes by the dynamic linker's variables.
class WayInOnLinux : public WayIn {
 public:
  WayInOnLinux(const std::string& program, const Installation& installation, const Options& options,
               const std::string& run_folder)
      : program_(program),
        stand_in_(plan_stand_in(program, installation.stand_in_folder, options)),
        heap_(options.heap && !run_folder.empty()
                  ? plan_heap_preload(program, installation.interposer)
                  : HeapPreload()),
        fronts_(stand_in_, run_folder) {}

  void apply_to(std::vector<std::string>& environment) const override {
    stand_in_.apply_to(environment);
    heap_.apply_to(environment);
  }

  [[nodiscard]] std::string options_of_stand_in() const override {
    return stand_in_.loader.empty() ? "" : ":loader=" + quoted_value(stand_in_.loader);
  }

  [[nodiscard]] std::string warning() const override { return heap_.warning; }

  [[nodiscard]] std::unique_ptr<Child> make_child(
      const std::vector<std::string>& command,
      std::vector<std::string> environment) const override {
    return std::make_unique<ForkedChild>(command, std::move(environment));
  }

  [[nodiscard]] std::optional<Obstacle> obstacle() const override {
    return find_obstacle(program_, stand_in_);
  }

  [[nodiscard]] std::int32_t error_of_unseen_search() const override {
    if (stand_in_.in_search_path) return 0;
    const ProgramLoader loader = loader_of(program_, stand_in_.folder);
    return loader.is_linked ? error_of_platforms_in(program_, loader.path) : 0;
  }

  LoaderToTry choose_loader_to_try() override {
    const std::string linked = linked_opencl_library(program_, stand_in_);
    LoaderToTry choice{stand_in_.loader, {}, {}, !linked.empty()};
    if (choice.loader.empty()) choice.loader = linked;
    if (choice.loader.empty()) choice.loader = loader_of(program_, stand_in_.folder).path;
    // Most programs ask for libOpenCL.so.1, so a good libOpenCL.so must not hide a broken one.
    if (program_.empty() && stand_in_.loader.empty() && !choice.loader.ends_with(loader_name))
      choice.loader.clear();
    if (!choice.loader.empty() && !supports_layers(choice.loader)) {
      choice.stand_in = stand_in_.folder + "/" + loader_name;
      choice.why = "this loader has no layers";
      stand_in_.loader = choice.loader;
    }
    if (choice.loader.empty()) choice.loader = loader_name;  // to hear why there is none
    return choice;
  }

 private:
  std::string program_;
  StandInUse stand_in_;
  HeapPreload heap_;
  FrontLibraries fronts_;
};

}  // namespace

std::unique_ptr<WayIn> plan_way_in(const std::string& program, const Installation& installation,
                                   const Options& options, const std::string& run_folder) {
  return std::make_unique<WayInOnLinux>(program, installation, options, run_folder);
}

}  // namespace clleak
