// A loop enqueues short kernels, flushes and never waits. Every event is released, yet memory
// climbs, because the device falls behind. clleak reports a backlog and no leak.
//
//   --finish-every N   the usual fix: wait after every N kernels
//   --callbacks        another fix: four queues each enqueue from their last kernel's callback
//   --kernels N        how many to run (40,000)
//   --hold-device      keep the device from starting until the loop waits, so that the result does
//                      not depend on how fast it is
#include <algorithm>
#include <atomic>
#include <deque>
#include <future>

#include "demo.hpp"
#include "kernels/random_walk.hpp"

namespace {

struct Settings {
  int kernels = 40'000;
  int finish_every = 0;
  bool callbacks = false;
  bool hold_device = false;
};

Settings read_settings(const std::vector<std::string>& words) {
  Settings settings;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const bool has_value = word + 1 != words.end();
    if (*word == "--kernels" && has_value) {
      settings.kernels = std::stoi(*++word);
    } else if (*word == "--finish-every" && has_value) {
      settings.finish_every = std::stoi(*++word);
    } else if (*word == "--callbacks") {
      settings.callbacks = true;
    } else if (*word == "--hold-device") {
      settings.hold_device = true;
    } else {
      throw std::invalid_argument(
          "usage: flush_only [--kernels N] [--finish-every N] [--callbacks] [--hold-device]");
    }
  }
  return settings;
}

class Walker {
 public:
  Walker(const cl::Context& context, const cl::Program& program)
      : queue(context),
        state_(context, CL_MEM_READ_WRITE, sizeof(cl_uint)),
        kernel_(program, "random_walk") {
    queue.enqueueFillBuffer(state_, cl_uint{1}, 0, sizeof(cl_uint));
    kernel_.setArg(0, state_);
    kernel_.setArg(1, 20'000);
  }

  [[nodiscard]] cl::Event step() const {
    cl::Event done;
    queue.enqueueNDRangeKernel(kernel_, cl::NullRange, 1, cl::NullRange, nullptr, &done);
    queue.flush();
    return done;
  }

  cl::CommandQueue queue;

 private:
  cl::Buffer state_;
  cl::Kernel kernel_;
};

void run_loop(const cl::Context& context, const Walker& walker, const Settings& settings) {
  const int batch = settings.finish_every > 0 ? settings.finish_every : settings.kernels;
  for (int done = 0; done < settings.kernels; done += batch) {
    cl::UserEvent start(context);
    const std::vector<cl::Event> wait_list = {start};
    if (settings.hold_device) walker.queue.enqueueBarrierWithWaitList(&wait_list);
    cl::Event last;  // each step releases the one before
    for (int i = done; i < std::min(done + batch, settings.kernels); ++i) last = walker.step();
    start.setStatus(CL_COMPLETE);
    walker.queue.finish();
    last.wait();  // the finish of Rusticl 22.3 does not wait for commands that were flushed
  }
}

// Each kernel's completion enqueues the next.
class Chain {
 public:
  Chain(const cl::Context& context, const cl::Program& program, int kernels)
      : walker_(context, program), left_(kernels) {}

  static void CL_CALLBACK advance(cl_event /*previous*/, cl_int /*status*/, void* data) {
    auto& chain = *static_cast<Chain*>(data);
    // A callback on a finished event runs at once. Counting such calls, not nesting them, keeps the
    // stack flat.
    if (chain.due_++ > 0) return;
    do {
      if (chain.left_-- == 0) return chain.ended_.set_value();
      chain.walker_.step().setCallback(CL_COMPLETE, advance, &chain);
    } while (--chain.due_ > 0);
  }

  void wait() {
    ended_.get_future().wait();
    walker_.queue.finish();
  }

 private:
  Walker walker_;
  int left_;
  std::atomic<int> due_ = 0;
  std::promise<void> ended_;
};

void run_chains(const cl::Context& context, const cl::Program& program, const Settings& settings) {
  constexpr int queues = 4;
  std::deque<Chain> chains;
  for (int i = 0; i < queues; ++i) {
    Chain::advance(nullptr, CL_COMPLETE,
                   &chains.emplace_back(context, program, settings.kernels / queues));
  }
  for (Chain& chain : chains) chain.wait();
}

}  // namespace

int main(int argc, char** argv) {
  return demo::run([&] {
    const Settings settings = read_settings({argv + 1, argv + argc});
    const cl::Context context(demo::pick_device());
    const cl::Program program = demo::build(context, kernels::random_walk);
    if (settings.callbacks) {
      run_chains(context, program, settings);
    } else {
      run_loop(context, Walker(context, program), settings);
    }
    std::cout << "ran " << settings.kernels << " kernels\n";
  });
}
