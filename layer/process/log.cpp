#include "layer/process/log.hpp"

#define FMT_HEADER_ONLY
#include <spdlog/details/null_mutex.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>

#include <memory>

#include "common/platform/files.hpp"
#include "common/platform/side_stack.hpp"
#include "common/platform/standard_streams.hpp"
#include "common/text/printable.hpp"

namespace clleak::layer {
namespace {

const StandardErrorWatch* stderr_watch = nullptr;  // never destroyed

// Bypasses stdio, whose buffers, locks and orientation belong to the program.
class DescriptorSink : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
 protected:
  void sink_it_(const spdlog::details::log_msg& message) override {
    spdlog::memory_buf_t line;
    formatter_->format(message, line);

    write_without_signals(standard_error, {line.data(), line.size()});
  }

  void flush_() override {}
};

}  // namespace

void start_log() { stderr_watch = new StandardErrorWatch; }

bool has_stderr() { return stderr_watch->is_still_stderr(); }

void say(std::string_view message) {
  if (!has_stderr()) return;
  on_side_stack([&] {
    // A logger per line: lines are rare, and no state has to survive fork or exit.
    spdlog::logger logger("clleak", std::make_shared<DescriptorSink>());
    logger.set_pattern("%n: %v");
    logger.warn(printable(message));
  });
}

}  // namespace clleak::layer
