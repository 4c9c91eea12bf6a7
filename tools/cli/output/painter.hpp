#pragma once

#include <fmt/color.h>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tools/cli/model/report.hpp"

namespace clleak {

inline constexpr fmt::text_style strong = fmt::emphasis::bold;
inline constexpr fmt::text_style faint = fmt::emphasis::faint;

fmt::text_style style_of(Severity severity);

struct LabelledRow {
  Label label;
  std::string text;  // painted
};

// The label to show beside that row. It is empty if the row above has the same.
std::string_view shown_label(const std::vector<LabelledRow>& rows, std::size_t index);

// All text from the program reaches a terminal through here, which makes it printable.
struct Painter {
  bool color = false;
  std::string folder;  // files under it are shown relative to it

  [[nodiscard]] std::string paint(std::string_view text, fmt::text_style style = {}) const;
  [[nodiscard]] std::string frame(const Frame& frame) const;
  [[nodiscard]] std::string site(const Stack& stack) const;
  // The text of the call site's line, or nothing if that is unknown.
  [[nodiscard]] std::string source_of(const Stack& stack) const;
  // The call site's row, and one with its source line if that is known.
  [[nodiscard]] std::vector<LabelledRow> where(const Stack& stack) const;
  // A whole line for each.
  [[nodiscard]] std::string lines(const std::vector<LabelledRow>& rows) const;
};

// Builds some of a report's rows. The text and the page show the same ones.
class RowBuilder : protected Painter {
 public:
  RowBuilder(const Report& report, const Options& options, const Painter& painter)
      : Painter(painter), report_(report), options_(options) {}

 protected:
  void add(Label label, std::string painted) { rows_.push_back({label, std::move(painted)}); }
  // The row for what has been left out, if anything.
  void add_rest(Label label, std::size_t count, const std::string& noun);

  const Report& report_;
  const Options& options_;
  std::vector<LabelledRow> rows_;
};

Painter painter_for(Color color, bool to_terminal);

}  // namespace clleak
