// The rows under a finding's title, in the text and on the page.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tools/cli/output/entries.hpp"
#include "tools/cli/output/painter.hpp"

namespace clleak {

class EntryWriter : public RowBuilder {
 public:
  using RowBuilder::RowBuilder;

  // In the order of their labels: the line to change and the fix, and then the evidence.
  std::vector<LabelledRow> rows_of(const Entry& entry);

  // Whether --verbose would have shown more callers or paths.
  [[nodiscard]] bool has_left_out() const { return has_left_out_; }

 private:
  using Paths = std::span<const Related* const>;
  using Rows = std::vector<std::string>;  // painted

  struct Counted {
    Rows rows;
    std::uint64_t count = 0;
  };

  void add_members(const Entry& entry);
  void add_inner_frames(const Finding& finding);
  void add_paths(const Finding& finding);
  void add_origin(const Finding& finding);
  void add_related(const Finding& finding);
  void add_chain(const Finding& finding);
  // These four are in entry_rows_of_crash.cpp.
  void add_death(const Finding& finding);
  void add_unwaited(const Finding& finding, Paths other_commands);
  void add_command(const Related& enqueue, Paths arguments);
  void add_log(const Finding& finding);
  void add_live(const Finding& finding);
  void add_last_uses(const Finding& finding);
  void add_queues(const Finding& finding);
  void add_retains(const Finding& finding);
  void add_calls(const Lead& lead, Paths paths, std::size_t callers, bool with_source = false);
  void add_processes(const Finding& finding);
  void add_commands(const Finding& finding);
  void add_counts_by_process(const Entry& entry);
  void add_accepted(const Entry& entry);

  void add_sentences(Label label, std::string_view text, fmt::text_style style = {});
  void add_rows(Label label, const Rows& rows, const std::string& indent = "");
  static std::vector<Counted> distinct_rows(Paths paths,
                                            const std::function<Rows(const Related&)>& rows_for);
  Rows callers_of(const Stack& whole, std::size_t most);
  std::size_t room_for(std::size_t count, std::size_t most);

  bool has_left_out_ = false;
};

}  // namespace clleak
