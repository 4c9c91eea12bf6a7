// Programs that use clleak's headers.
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
