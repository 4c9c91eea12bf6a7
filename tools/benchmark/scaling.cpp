// scaling NAME SIZE: runs a correct job of that size. Each has a shape that tempts a checker to
// scan everything at every step, so that its time would rise with the square of the size.
#include <barrier>
#include <map>
#include <thread>
#include <utility>

#include "../demos/demo.hpp"

namespace {

constexpr size_t bytes = 64;

struct Objects {
  cl::Device device = demo::pick_device();
  cl::Context context{device};
  cl::CommandQueue queue{context, device};

  [[nodiscard]] cl::Buffer new_buffer() const { return {context, CL_MEM_READ_WRITE, bytes}; }
};

void share_a_queue(const Objects& objects, int size) {
  std::barrier together(size);
  const auto work = [&] {
    const cl::Buffer buffer = objects.new_buffer();
    together.arrive_and_wait();
    for (int i = 0; i < 20; ++i) objects.queue.enqueueFillBuffer(buffer, 0, 0, bytes);
    together.arrive_and_wait();
    objects.queue.finish();
  };
  std::vector<std::jthread> threads(size);
  for (std::jthread& thread : threads) thread = std::jthread(work);
}

void cancel_events(const Objects& objects, int size) {
  const cl::CommandQueue queue(objects.context, objects.device, cl::QueueProperties::OutOfOrder);
  std::vector<cl::UserEvent> gates(size);
  std::vector<cl::Buffer> buffers;
  for (cl::UserEvent& gate : gates) {
    gate = cl::UserEvent(objects.context);
    const std::vector<cl::Event> waits = {gate};
    queue.enqueueFillBuffer(buffers.emplace_back(objects.new_buffer()), 0, 0, bytes, &waits);
  }
  for (cl::UserEvent& gate : gates) gate.setStatus(-1);
  clFinish(queue());  // a driver may report the cancelled commands as an error
}

void release_newest_first(const Objects& objects, int size) {
  std::vector<cl::Buffer> buffers(size);
  for (cl::Buffer& buffer : buffers) {
    buffer = objects.new_buffer();
    objects.queue.enqueueFillBuffer(buffer, 0, 0, bytes);
  }
  while (!buffers.empty()) buffers.pop_back();
  objects.queue.finish();
}

void read_on_many_queues(const Objects& objects, int size) {
  const cl::Buffer buffer = objects.new_buffer();
  std::vector<char> results(bytes * size);
  std::vector<cl::CommandQueue> queues;
  for (size_t at = 0; at < results.size(); at += bytes) {
    queues.emplace_back(objects.context, objects.device)
        .enqueueReadBuffer(buffer, CL_FALSE, 0, bytes, &results[at]);
  }
  for (cl::CommandQueue& queue : queues) std::exchange(queue, {}).finish();
}

const std::map<std::string, void (*)(const Objects&, int)> jobs = {
    {"threads", share_a_queue},
    {"cancels", cancel_events},
    {"newest-first", release_newest_first},
    {"queues", read_on_many_queues},
};

}  // namespace

int main(int argc, char** argv) {
  return demo::run([&] {
    if (argc != 3 || !jobs.contains(argv[1]))
      throw std::invalid_argument("usage: scaling NAME SIZE");
    jobs.at(argv[1])(Objects(), std::stoi(argv[2]));
  });
}
