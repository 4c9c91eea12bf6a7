#include "tools/cli/output/painter.hpp"

#include "common/platform/files.hpp"
#include "common/platform/processes.hpp"
#include "common/text/printable.hpp"
#include "tools/cli/findings/phrases.hpp"
#include "tools/cli/symbols/function_names.hpp"
#include "tools/cli/symbols/libraries.hpp"

namespace clleak {

fmt::text_style style_of(Severity severity) {
  if (severity == Severity::note) return strong | fmt::fg(fmt::terminal_color::blue);
  const bool error = severity == Severity::error;
  return strong | fmt::fg(error ? fmt::terminal_color::red : fmt::terminal_color::yellow);
}

std::string_view shown_label(const std::vector<LabelledRow>& rows, std::size_t index) {
  return index > 0 && rows[index - 1].label == rows[index].label ? "" : name_of(rows[index].label);
}

std::string Painter::paint(std::string_view text, fmt::text_style style) const {
  return color ? fmt::format(style, "{}", printable(text)) : printable(text);
}

std::string Painter::frame(const Frame& frame) const {
  std::string_view file = frame.file;
  if (file.starts_with(folder + "/") && !folder.empty()) file.remove_prefix(folder.size() + 1);
  const std::string location =
      paint(file.empty() ? address_of(frame) : fmt::format("{}:{}", file, frame.line),
            fmt::fg(fmt::terminal_color::cyan));
  const std::string name = paint(without_long_template_arguments(frame.function));
  return (name.empty() ? location : name + " at " + location) +
         (frame.recursive ? paint(" (recursive)", faint) : "");
}

std::string Painter::site(const Stack& stack) const {
  if (stack.empty()) return "an unknown location";
  const std::string library = library_under_site(stack);
  return frame(stack[site_index(stack)]) + (library.empty() ? "" : paint(", inside " + library));
}

std::string Painter::lines(const std::vector<LabelledRow>& rows) const {
  std::string text;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    text += fmt::format("  {} {}\n", paint(fmt::format("{:<7}", shown_label(rows, i)), faint),
                        rows[i].text);
  }
  return text;
}

std::string Painter::source_of(const Stack& stack) const {
  const std::string source = stack.empty() ? "" : stack[site_index(stack)].source;
  return source.empty() ? "" : paint("| ", faint) + paint(source);
}

std::vector<LabelledRow> Painter::where(const Stack& stack) const {
  std::vector<LabelledRow> rows = {{Label::where, site(stack)}};
  if (const std::string source = source_of(stack); !source.empty())
    rows.push_back({Label::where, source});
  return rows;
}

void RowBuilder::add_rest(Label label, std::size_t count, const std::string& noun) {
  if (count > 0) add(label, paint("and " + counted(count, "more " + noun), faint));
}

Painter painter_for(Color color, bool to_terminal) {
  const bool wanted = to_terminal && environment_variable("NO_COLOR").empty() &&
                      environment_variable("TERM") != "dumb";
  return {color == Color::automatic ? wanted : color == Color::always, working_folder()};
}

}  // namespace clleak
