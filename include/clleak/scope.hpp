// Scope guards over clleak.h, for C++11 or later.
#pragma once

#include <cstdio>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "clleak/clleak.h"

namespace clleak {

// Ignores every object that this thread creates while it lives.
class IgnoreScope {
 public:
  IgnoreScope() { clleak_ignore_begin(); }
  IgnoreScope(const IgnoreScope&) = delete;
  IgnoreScope& operator=(const IgnoreScope&) = delete;
  ~IgnoreScope() { clleak_ignore_end(); }
};

// Oldest first.
inline std::vector<clleak_object> alive_since(uint64_t mark) {
  std::vector<clleak_object> objects;
  for (;;) {
    const size_t room = objects.size();
    objects.resize(clleak_alive_since(mark, objects.data(), room));
    if (objects.size() <= room) return objects;
  }
}

// A line for the count, and one for each of the first few.
inline std::string describe(const std::vector<clleak_object>& objects) {
  const size_t most = 10;
  std::string text = std::to_string(objects.size()) +
                     (objects.size() == 1 ? " OpenCL object" : " OpenCL objects") + " still alive:";
  for (size_t i = 0; i < objects.size() && i < most; ++i) {
    const clleak_object& object = objects[i];
    text += std::string("\n  ") + object.type;
    if (*object.name != 0) text += std::string(" '") + object.name + "'";
    if (object.bytes != 0) text += " of " + std::to_string(object.bytes) + " B";
    text += std::string(" from ") + object.created_by;
  }
  for (char& letter : text) {
    if (letter != '\n' && static_cast<unsigned char>(letter) < ' ') letter = '?';
  }
  return objects.size() > most ? text + "\n  ..." : text;
}

// When it ends, it calls the handler if an object that was created in its lifetime is still alive.
// Declare it before the objects that it should watch. The handler must not throw.
class LeakScope {
 public:
  using Handler = std::function<void(const std::vector<clleak_object>&)>;

  explicit LeakScope(Handler handler = print) : handler_(std::move(handler)) {}
  LeakScope(const LeakScope&) = delete;
  LeakScope& operator=(const LeakScope&) = delete;
  ~LeakScope() {
    const std::vector<clleak_object> leaked = alive();
    if (!leaked.empty() && handler_) handler_(leaked);
  }

  std::vector<clleak_object> alive() const { return alive_since(mark_); }

 private:
  static void print(const std::vector<clleak_object>& leaked) {
    static_cast<void>(
        std::fprintf(stderr, "clleak: a scope ended with %s\n", describe(leaked).c_str()));
  }

  Handler handler_;
  uint64_t mark_ = clleak_mark();
};

// What the listener of a test framework does around each test.
class TestCheck {
 public:
  void begin(std::string test) {
    test_ = std::move(test);
    clleak_test(test_.c_str());
    mark_ = clleak_mark();
  }

  // The message with which to fail the test. It is empty if the test has left nothing alive.
  std::string end() const {
    clleak_test(nullptr);
    const std::vector<clleak_object> leaked = alive_since(mark_);
    for (const clleak_object& object : leaked) {
      if (*object.name == 0) clleak_name(object.handle, test_.c_str());
    }
    return leaked.empty() ? std::string() : describe(leaked);
  }

 private:
  std::string test_;
  uint64_t mark_ = 0;
};

}  // namespace clleak
