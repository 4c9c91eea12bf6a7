// The ways in which a process loads libraries, and ends.
#include <dlfcn.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "session.hpp"

void cache_a_buffer(cl_context context, bool leak);

namespace {

void* use_plugin(const std::string& path, const Session& session) {
  void* plugin = ::dlopen(path.c_str(), RTLD_NOW);
  expect(plugin != nullptr, "the plug-in to load");
  const auto use = reinterpret_cast<void (*)(cl_context, bool)>(::dlsym(plugin, "use_context"));
  use(session.context, has_argument("leak"));
  return plugin;
}

}  // namespace

SCENARIO(library_cache) { cache_a_buffer(Session().context, has_argument("leak")); }

SCENARIO(plugin_destructor) { use_plugin(arguments().at(0), Session()); }

SCENARIO(plugins_in_turn) {
  const Session session;
  for (std::size_t i = 0; i < 2; ++i) ::dlclose(use_plugin(arguments().at(i), session));
}

// It holds 1 context, 1 queue and 1,001 buffers at the end.
SCENARIO(die) {
  const Session session;
  for (int i = 0; i < 3000; ++i) {
    cl_mem buffer = session.buffer(8);
    if (i % 3 != 0) ok(clReleaseMemObject(buffer));
  }
  if (has_argument("_exit")) ::_exit(0);
  if (has_argument("abort")) std::abort();
  if (has_argument("wait")) meet_test(std::to_string(::getpid()));
  ::kill(::getpid(), SIGKILL);
}

SCENARIO(die_holding_nothing) {
  { const Session session; }
  ::kill(::getpid(), SIGKILL);
}

SCENARIO(leak_and_exit_with) {
  const Session session;
  std::exit(std::stoi(arguments().at(0)));
}

SCENARIO(leak_after_meeting) {
  const Session session;
  expect(session.buffer(16) != nullptr, "a buffer");
  meet_test("ready");
}

SCENARIO(change_folder) {
  const Session session;
  expect(::chdir("/") == 0, "to change folder");
}
