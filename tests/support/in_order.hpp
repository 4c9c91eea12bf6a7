#pragma once

#include <string>
#include <utility>

#include "tests/support/catch.hpp"

namespace test {

// Matches a text that has both parts, and has `earlier` before it first has `later`.
class InOrder : public MatcherBase<std::string> {
 public:
  InOrder(std::string earlier, std::string later)
      : earlier_(std::move(earlier)), later_(std::move(later)) {}

  bool match(const std::string& text) const override {
    const std::size_t later = text.find(later_);
    return later != std::string::npos && text.find(earlier_) < later;
  }

  std::string describe() const override {
    return "has \"" + earlier_ + "\" before \"" + later_ + "\"";
  }

 private:
  std::string earlier_;
  std::string later_;
};

}  // namespace test
