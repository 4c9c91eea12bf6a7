// Random calls, good and bad, beside a simple model of what clleak must say. For the fake driver,
// with --on-misuse block.
#include <chrono>
#include <csignal>
#include <iostream>
#include <map>
#include <random>
#include <thread>

#include "session.hpp"

namespace {

class RandomProgram {
 public:
  RandomProgram(const Session& session, unsigned seed) : session_(session), dice_(seed) {}

  void step(bool with_misuse) {
    const std::size_t roll = dice_() % (with_misuse ? 20 : 17);
    if (roll < 6 || live_.empty()) return create();
    const auto object = any_of(live_);
    if (roll < 8) return retain(object->first, object->second);
    if (roll < 15) return release(object);
    if (roll < 17) return map_or_unmap(object->first, object->second);
    if (roll == 17) return use_as_another_type(object->first, object->second);
    if (!dead_.empty()) use_dead(roll == 18);
  }

  // A line for each count, as "leak buffer 3".
  void print_expected() {
    for (const auto& [handle, object] : live_) ++expected_["leak " + object.type];
    for (const auto& [what, count] : expected_) {
      if (count > 0) std::cout << what << ' ' << count << '\n';
    }
  }

 private:
  struct Object {
    std::string type;
    int references = 1;
    std::vector<void*> mappings{};
  };
  using Objects = std::map<void*, Object>;

  Objects::iterator any_of(Objects& objects) {
    return std::next(objects.begin(), static_cast<long>(dice_() % objects.size()));
  }

  void* live_one(const std::string& type, void* otherwise) {
    if (live_.empty()) return otherwise;
    const auto object = any_of(live_);
    return object->second.type == type ? object->first : otherwise;
  }

  void add(void* handle, const std::string& type) {
    dead_.erase(handle);
    live_[handle] = {type};
  }

  void create() {
    const cl_buffer_region region{0, 8};
    auto* const queue = static_cast<cl_command_queue>(live_one("queue", session_.queue));
    auto* const buffer = static_cast<cl_mem>(live_one("buffer", session_.scratch));
    auto* const after = static_cast<cl_event>(live_one("event", nullptr));
    cl_event done = nullptr;
    switch (dice_() % 4) {
      case 0: return add(session_.buffer(64), "buffer");
      case 1:
        return add(clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr),
                   "sub-buffer");
      case 2:
        return add(clCreateCommandQueue(session_.context, session_.device, 0, nullptr), "queue");
      default:
        ok(clEnqueueFillBuffer(queue, buffer, "", 1, 0, 4, after != nullptr ? 1 : 0,
                               after != nullptr ? &after : nullptr, &done));
        add(done, "event");
    }
  }

  static cl_int count(void* handle, const Object& object, bool up) {
    if (object.type == "event")
      return (up ? clRetainEvent : clReleaseEvent)(static_cast<cl_event>(handle));
    if (object.type == "queue")
      return (up ? clRetainCommandQueue
                 : clReleaseCommandQueue)(static_cast<cl_command_queue>(handle));
    return (up ? clRetainMemObject : clReleaseMemObject)(static_cast<cl_mem>(handle));
  }

  static void retain(void* handle, Object& object) {
    ok(count(handle, object, true));
    ++object.references;
  }

  void release(Objects::iterator object) {
    ok(count(object->first, object->second, false));
    if (--object->second.references == 0) dead_.insert(live_.extract(object));
  }

  void map_or_unmap(void* handle, Object& object) {
    if (object.type != "buffer") return;
    auto* const buffer = static_cast<cl_mem>(handle);
    const bool map = object.mappings.empty() || dice_() % 3 == 0;
    expected_["open-mapping buffer"] += map ? 1 : -1;
    if (map)
      return object.mappings.push_back(clEnqueueMapBuffer(
          session_.queue, buffer, CL_FALSE, CL_MAP_READ, 0, 4, 0, nullptr, nullptr, nullptr));
    ok(clEnqueueUnmapMemObject(session_.queue, buffer, object.mappings.back(), 0, nullptr,
                               nullptr));
    object.mappings.pop_back();
  }

  void use_as_another_type(void* handle, const Object& object) {
    expect(clRetainKernel(static_cast<cl_kernel>(handle)) == CL_INVALID_KERNEL, "a refusal");
    ++expected_["wrong-type " + object.type];
  }

  void use_dead(bool to_release) {
    const auto object = any_of(dead_);
    expect(count(object->first, object->second, !to_release) != CL_SUCCESS, "a refusal");
    ++expected_[(to_release ? "over-release " : "use-after-release ") + object->second.type];
  }

  const Session& session_;
  std::mt19937 dice_;
  Objects live_;
  Objects dead_;  // whose addresses no later object has taken
  std::map<std::string, int> expected_;
};

}  // namespace

SCENARIO(random_calls) {
  const Session session;
  RandomProgram program(session, number("seed", 1));
  for (int step = 0; step < 2000; ++step) program.step(true);
  program.print_expected();
}

// Another thread lands the kill inside a call more often than between two.
SCENARIO(random_calls_until_killed) {
  const Session session;
  const std::chrono::microseconds delay(number("microseconds", 0));
  const std::jthread killer([=] {
    std::this_thread::sleep_for(delay);
    static_cast<void>(std::raise(SIGKILL));
  });
  const auto run = [&](unsigned seed) {
    for (RandomProgram program(session, seed);;) program.step(false);
  };
  const std::jthread other(run, 1);
  run(number("microseconds", 0));
}
