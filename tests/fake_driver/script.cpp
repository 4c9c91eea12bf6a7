#include "script.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <map>
#include <sstream>

namespace fake {
namespace {

Script read_script() {
  Script read;
  const std::map<std::string, std::size_t*> numbers = {{"pace", &read.pace},
                                                       {"lazy", &read.lazy},
                                                       {"lag", &read.lag},
                                                       {"tally", &read.tally},
                                                       {"late", &read.late},
                                                       {"fail_every", &read.fail_every},
                                                       {"leak", &read.leak},
                                                       {"cap", &read.cap},
                                                       {"memory", &read.memory},
                                                       {"largest", &read.largest},
                                                       {"taken", &read.taken},
                                                       {"contexts", &read.contexts},
                                                       {"context_leak", &read.context_leak},
                                                       {"thread_leak", &read.thread_leak},
                                                       {"fill_leak", &read.fill_leak},
                                                       {"argument_leak", &read.argument_leak},
                                                       {"leaks_until", &read.leaks_until},
                                                       {"event_bytes", &read.event_bytes},
                                                       {"context_bytes", &read.context_bytes},
                                                       {"late_storage", &read.late_storage},
                                                       {"full_is_host", &read.full_is_host},
                                                       {"is_exclusive", &read.is_exclusive},
                                                       {"grants_more", &read.grants_more},
                                                       {"hangs", &read.hangs},
                                                       {"system_svm", &read.system_svm}};
  const std::map<std::string, std::string*> words = {{"order", &read.order},
                                                     {"platform", &read.platform},
                                                     {"callbacks", &read.callbacks},
                                                     {"events", &read.events},
                                                     {"device", &read.device},
                                                     {"keeps", &read.keeps},
                                                     {"version", &read.version},
                                                     {"image_size", &read.image_size},
                                                     {"release_waits", &read.release_waits},
                                                     {"argument_info", &read.argument_info},
                                                     {"exits", &read.exits},
                                                     {"outrun", &read.outrun},
                                                     {"aborts", &read.aborts}};
  const char* variable = std::getenv("FAKE_DRIVER");
  std::istringstream text(variable != nullptr ? variable : "");
  for (std::string key; std::getline(text >> std::ws, key, '=');) {
    if (numbers.contains(key)) {
      text >> *numbers.at(key);
    } else if (words.contains(key)) {
      text >> *words.at(key);
    } else {
      give_up("unknown key " + key);
    }
  }
  std::ranges::replace(read.platform, '_', ' ');
  std::ranges::replace(read.version, '_', ' ');
  return read;
}

}  // namespace

const Script& script() {
  static const Script& once = *new Script(read_script());
  return once;
}

void abort_if_scripted(const std::string& function) {
  if (script().aborts == function) std::abort();
}

void give_up(const std::string& why) {
  std::cerr << "the fake driver: " << why << std::endl;
  ::_exit(4);
}

}  // namespace fake
