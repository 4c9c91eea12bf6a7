#pragma once

#include <fmt/color.h>

#include <string>
#include <string_view>

#include "tools/cli/model/report.hpp"

namespace clleak {

inline constexpr fmt::text_style strong = fmt::emphasis::bold;
inline constexpr fmt::text_style faint = fmt::emphasis::faint;

fmt::text_style style_of(Severity severity);

// All text from the program reaches a terminal through here, which makes it printable.
struct Painter {
  bool color = false;
  std::string folder;  // files under it are shown relative to it

  [[nodiscard]] std::string paint(std::string_view text, fmt::text_style style = {}) const;
  [[nodiscard]] std::string frame(const Frame& frame) const;
  [[nodiscard]] std::string site(const Stack& stack) const;
  // A whole line. One with no label continues the one above.
  [[nodiscard]] std::string row(std::string_view label, const std::string& painted) const;
  // The text of the call site's line, or nothing if that is unknown.
  [[nodiscard]] std::string source_of(const Stack& stack) const;
  // The call site's row, and one with its source line if that is known.
  [[nodiscard]] std::string where(const Stack& stack) const;
};

// Builds some part of a report's text.
class TextBuilder : protected Painter {
 public:
  TextBuilder(const Report& report, const Options& options, const Painter& painter)
      : Painter(painter), report_(report), options_(options) {}

 protected:
  void add(std::string_view label, const std::string& painted) { text_ += row(label, painted); }
  // The row for what has been left out, if anything.
  void add_rest(std::size_t count, const std::string& noun);

  const Report& report_;
  const Options& options_;
  std::string text_;
};

Painter painter_for(Color color, bool to_terminal);

}  // namespace clleak
