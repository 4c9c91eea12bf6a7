// Growth that does not rise from the start of the run to its end, and objects that have no size.
#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "session.hpp"

namespace {

void work(const Session& session, int commands) {
  for (int i = 0; i < commands; ++i) {
    session.fill();
    ok(clFinish(session.queue));
  }
}

void drop(std::vector<cl_mem>& kept) {
  for (cl_mem buffer : std::exchange(kept, {})) ok(clReleaseMemObject(buffer));
}

cl_context new_context(const Session& session) {
  return clCreateContext({}, 1, &session.device, {}, {}, {});  // at: new context
}

void work_in(const Session& session, cl_context context) {
  cl_command_queue queue = clCreateCommandQueue(context, session.device, 0, nullptr);
  ok(clEnqueueMarkerWithWaitList(queue, 0, nullptr, nullptr));
  ok(clFinish(queue));
  ok(clReleaseCommandQueue(queue));
}

}  // namespace

// "before" commands, then "batches" hoards of 600 buffers with "between" commands for each buffer,
// and then "after" commands. With "spike", the same line first makes 900 and releases them.
// Those have "spike-bytes" each, and the others 64.
SCENARIO(hoard_in_phases) {
  const Session session;
  std::vector<cl_mem> kept;
  work(session, number("before", 0));
  for (int batch = has_argument("spike") ? -1 : 0; batch < number("batches", 1); ++batch) {
    drop(kept);
    const auto bytes = static_cast<size_t>(batch < 0 ? number("spike-bytes", 64) : 64);
    for (int i = 0; i < (batch < 0 ? 900 : 600); ++i) {
      kept.push_back(clCreateBuffer(session.context, 0, bytes, {}, {}));  // at: phase
      work(session, batch < 0 ? 0 : number("between", 2));
    }
  }
  work(session, number("after", 0));
  drop(kept);
}

// One path keeps 100 buffers, and then another through the same line keeps 144. Neither is growth
// by itself. Each third new buffer replaces an old one, unless it is told to "keep" them.
SCENARIO(hoard_changes_hands) {
  const Session session;
  const auto used_buffer = [&] {
    work(session, 2);
    return clCreateBuffer(session.context, 0, 64, nullptr, nullptr);
  };
  std::vector<cl_mem> old(100);
  std::vector<cl_mem> kept;
  for (cl_mem& buffer : old) buffer = used_buffer();
  for (int i = 0; i < 144; ++i) {
    kept.push_back(used_buffer());
    if (i % 3 != 0 || has_argument("keep")) continue;
    ok(clReleaseMemObject(old.back()));
    old.pop_back();
  }
  drop(old);
  drop(kept);
}

// Four lines keep 60 buffers each.
SCENARIO(hoard_at_four_lines) {
  const Session session;
  std::vector<cl_mem> kept;
  for (int i = 0; i < number("frames", 60); ++i) {
    kept.push_back(clCreateBuffer(session.context, 0, 64, nullptr, nullptr));  // at: red
    kept.push_back(clCreateBuffer(session.context, 0, 64, nullptr, nullptr));  // at: green
    kept.push_back(clCreateBuffer(session.context, 0, 64, nullptr, nullptr));  // at: blue
    kept.push_back(clCreateBuffer(session.context, 0, 64, nullptr, nullptr));  // at: alpha
    work(session, number("between", 2));
  }
  drop(kept);
}

// It grows by "step" bytes in each of the first "until" frames.
SCENARIO(ever_larger) {
  const Session session;
  cl_mem buffer = session.buffer(1);
  for (int frame = 1; frame <= 200; ++frame) {
    ok(clReleaseMemObject(buffer));
    const auto steps = static_cast<size_t>(std::min(frame, number("until", INT32_MAX)));
    buffer = session.buffer(steps * number("step", 1 << 20));  // at: larger
    work(session, number("between", 1));
  }
  if (!has_argument("leak")) ok(clReleaseMemObject(buffer));
}

// With "at-once", it starts all the uploads and then waits for them.
SCENARIO(keep_upload_events) {
  const Session session;
  const std::vector<char> input(number("bytes", 4 << 20));
  cl_mem buffer = session.buffer(input.size());
  std::array<cl_event, 40> uploads{};
  for (cl_event& upload : uploads) {
    cl_command_queue queue = session.queue;
    const size_t size = input.size();
    ok(clEnqueueWriteBuffer(queue, buffer, 0, 0, size, input.data(), 0, {}, &upload));  // at: copy
    if (!has_argument("at-once")) ok(clWaitForEvents(1, &upload));
  }
  ok(clWaitForEvents(uploads.size(), uploads.data()));
  for (cl_event upload : uploads) ok(clReleaseEvent(upload));
  ok(clReleaseMemObject(buffer));
}

// Each request has a context of its own. With "cache", a library keeps a program of each, and with
// "keep" the program keeps the context itself.
SCENARIO(context_for_each_request) {
  const Session session;
  std::vector<cl_program> cache;
  std::vector<cl_context> kept;
  for (int request = 0; request < number("requests", 12); ++request) {
    cl_context context = new_context(session);  // at: request
    const char* source = "kernel void nothing() {}";
    if (has_argument("cache"))
      cache.push_back(clCreateProgramWithSource(context, 1, &source, {}, {}));  // at: cache
    if (!has_argument("idle")) work_in(session, context);
    has_argument("keep") ? kept.push_back(context) : ok(clReleaseContext(context));
  }
  work(session, number("after", 0));
  for (cl_program program : cache) ok(clReleaseProgram(program));
  for (cl_context context : kept) ok(clReleaseContext(context));
}

// With "fan-out", it waits for the queues only when all of them have work.
SCENARIO(queue_for_each_request) {
  const Session session;
  std::vector<cl_command_queue> queues(number("requests", 12));
  for (cl_command_queue& queue : queues) {
    queue = clCreateCommandQueue(session.context, session.device, 0, nullptr);  // at: own queue
    ok(clEnqueueMarkerWithWaitList(queue, 0, nullptr, nullptr));
    if (!has_argument("fan-out")) ok(clFinish(queue));
  }
  for (cl_command_queue queue : queues) {
    ok(clFinish(queue));
    ok(clReleaseCommandQueue(queue));
  }
}

// Once it has "kept" queues, another call path through the same line replaces two of them.
SCENARIO(replace_some_queues) {
  const Session session;
  const auto used_queue = [&] {
    cl_command_queue queue = clCreateCommandQueue(session.context, session.device, 0, nullptr);
    ok(clEnqueueMarkerWithWaitList(queue, 0, nullptr, nullptr));
    ok(clFinish(queue));
    return queue;
  };
  std::vector<cl_command_queue> queues(number("kept", 8));
  for (cl_command_queue& queue : queues) queue = used_queue();
  for (const std::size_t index : {0, 1}) {
    ok(clReleaseCommandQueue(queues[index]));
    queues[index] = used_queue();
  }
  for (cl_command_queue queue : queues) ok(clReleaseCommandQueue(queue));
}

// It goes through "sources" different sources in turn, and likewise through "options".
SCENARIO(build_for_each_request) {
  const Session session;
  for (int request = 0; request < number("requests", 30); ++request) {
    const std::string text =
        "kernel void k" + std::to_string(request % number("sources", 1)) + "() {}";
    const std::string options = "-DN=" + std::to_string(request % number("options", 1));
    const char* source = text.c_str();
    cl_program program =
        clCreateProgramWithSource(session.context, 1, &source, {}, {});  // at: rebuild
    ok(clBuildProgram(program, 0, nullptr, options.c_str(), nullptr, nullptr));
    ok(clReleaseProgram(program));
  }
}
