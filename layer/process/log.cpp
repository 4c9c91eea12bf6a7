#include "layer/process/log.hpp"

#define FMT_HEADER_ONLY
#include <spdlog/details/null_mutex.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>

#include <csignal>
#include <memory>

#include "clleak/shared/posix.hpp"
#include "clleak/shared/printable.hpp"
#include "layer/process/guards.hpp"

namespace clleak::layer {
namespace {

// Bypasses stdio, whose buffers, locks and orientation belong to the program.
class DescriptorSink : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
 protected:
  void sink_it_(const spdlog::details::log_msg& message) override {
    spdlog::memory_buf_t line;
    formatter_->format(message, line);

    const NoCancellation no_cancellation;
    const NoSignals no_signals;
    if (write_all(STDERR_FILENO, {line.data(), line.size()})) return;
    // A write that fails in these ways also raises a signal, which would end the program.
    sigset_t raised;
    ::sigemptyset(&raised);
    if (errno == EPIPE) ::sigaddset(&raised, SIGPIPE);
    if (errno == EFBIG) ::sigaddset(&raised, SIGXFSZ);
    const timespec no_wait{};
    ::sigtimedwait(&raised, nullptr, &no_wait);
  }

  void flush_() override {}
};

}  // namespace

void say(std::string_view message) {
  // A logger per line: lines are rare, and no state has to survive fork or exit.
  spdlog::logger logger("clleak", std::make_shared<DescriptorSink>());
  logger.set_pattern("%n: %v");
  logger.warn(printable(message));
}

}  // namespace clleak::layer
