// Programs that use clleak's headers.
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <iostream>
#include <thread>

#include "clleak/scope.hpp"
#include "session.hpp"

SCENARIO(named_objects) {
  const Session session;
  cl_mem buffer = session.buffer(64);
  clleak_name(buffer, arguments().at(0).c_str());
  clleak_name(nullptr, nullptr);
  clleak_ignore(&session);  // no object
  if (!has_argument("twice")) return;
  ok(clReleaseMemObject(buffer));
  clReleaseMemObject(buffer);
}

// Only the last two are leaks.
SCENARIO(ignored_objects) {
  const Session session;
  for (int i = 0; i < 1000; ++i) clleak_ignore(session.buffer(1));
  {
    const clleak::IgnoreScope outer;
    { const clleak::IgnoreScope inner; }
    cl_event done = nullptr;
    session.fill(nullptr, &done);
    ok(clFinish(session.queue));
    ok(clReleaseMemObject(session.buffer(2)));
    std::thread([&] { expect(session.buffer(100) != nullptr, "a buffer"); }).join();
  }
  clleak_ignore_end();  // one too many
  expect(session.buffer(1000) != nullptr, "a buffer");
}

SCENARIO(marks) {
  std::cout << "active " << clleak_is_active() << '\n';
  const Session session;
  cl_mem kept = nullptr;
  {
    const clleak::LeakScope tidy([](const auto&) { std::cout << "not tidy\n"; });
    ok(clReleaseMemObject(session.buffer(1)));
  }
  {
    const clleak::LeakScope scope(
        [](const auto& leaked) { std::cout << clleak::describe(leaked) << '\n'; });
    clleak_name(kept = session.buffer(64), "kept");
  }
  std::cout << clleak_alive_since(0, nullptr, 0) << " since the start\n";
  ok(clReleaseMemObject(kept));
}

// With "vendors", it chooses its driver only now.
SCENARIO(api_comes_first) {
  std::cout << "active " << clleak_is_active() << std::endl;
  const std::uint64_t mark = clleak_mark();
  if (const char* late = std::getenv("LATE_VENDORS"); has_argument("vendors") && late != nullptr)
    ::setenv("OCL_ICD_VENDORS", late, 1);
  if (int status = 0; has_argument("fork") && ::fork() != 0)
    return expect(::waitpid(-1, &status, 0) > 0 && status == 0, "the worker to succeed");
  {
    const clleak::IgnoreScope for_good;
    expect(
        clCreateContextFromType(nullptr, CL_DEVICE_TYPE_ALL, nullptr, nullptr, nullptr) != nullptr,
        "a context");
  }
  const Session session;
  std::array<char, 256> name{};
  ok(clGetPlatformInfo(session.platform, CL_PLATFORM_NAME, name.size(), name.data(), nullptr));
  std::cout << name.data() << ", " << clleak_alive_since(mark, nullptr, 0) << " alive" << std::endl;
}
