// Fails each Catch2 test case that leaves an OpenCL object alive. Include it in one source file,
// after Catch2 itself. With Catch2 2, that is the file that defines CATCH_CONFIG_MAIN.
#pragma once

#include "clleak/scope.hpp"

#ifndef TWOBLUECUBES_SINGLE_INCLUDE_CATCH_HPP_INCLUDED
#include <catch2/catch_test_case_info.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/reporters/catch_reporter_event_listener.hpp>
#include <catch2/reporters/catch_reporter_registrars.hpp>
#endif

namespace clleak {

#ifdef TWOBLUECUBES_SINGLE_INCLUDE_CATCH_HPP_INCLUDED
using Catch2ListenerBase = Catch::TestEventListenerBase;
#else
using Catch2ListenerBase = Catch::EventListenerBase;
#endif

// It checks as the outermost section ends: by the end of the test case, Catch2 has counted it as
// passed.
class Catch2Listener : public Catch2ListenerBase {
 public:
  using Catch2ListenerBase::Catch2ListenerBase;

  void sectionStarting(const Catch::SectionInfo& section) override {
    Catch2ListenerBase::sectionStarting(section);
    if (depth_++ == 0) check_.begin(section.name);
  }

  void sectionEnded(const Catch::SectionStats& stats) override {
    if (--depth_ == 0) check(stats.sectionInfo);
    Catch2ListenerBase::sectionEnded(stats);
  }

 private:
  void check(const Catch::SectionInfo& test) const {
    const std::string leaks = check_.end();
    if (leaks.empty()) return;
    // What FAIL_CHECK does, but at the test case's line.
    Catch::AssertionHandler failure("clleak", test.lineInfo, "",
                                    Catch::ResultDisposition::ContinueOnFailure);
    failure.handleMessage(Catch::ResultWas::ExplicitFailure, std::string(leaks));
    try {
      failure.complete();
    } catch (...) {  // under --abort; the failure has been counted
    }
  }

  int depth_ = 0;
  TestCheck check_;
};

CATCH_REGISTER_LISTENER(Catch2Listener)

}  // namespace clleak
