#pragma once

#include <memory>
#include <random>

#include "common/platform/processes.hpp"
#include "layer/recorder/recorder.hpp"
#include "tests/support/files.hpp"
#include "tools/cli/read/ledger_reader.hpp"

namespace test {

// A recorder, and what the CLI reads back from its ledger.
struct Recording {
  Scratch folder;
  std::unique_ptr<clleak::layer::Recorder> recorder =
      std::make_unique<clleak::layer::Recorder>(folder.path(), clleak::Options{});

  // What a Wait does, for a recorder that is not the process's own.
  void wait_for(clleak::layer::CommandId id,
                clleak::layer::Outcome outcome = clleak::layer::Outcome::finished) const {
    recorder->commands.learn({id}, {outcome, clleak::layer::Source::program});
    recorder->host_transfers.settle();
  }

  [[nodiscard]] clleak::Snapshot read() const {
    return clleak::read_ledger(recorder->ledger.path());
  }
};

// A handle that is never dereferenced.
inline void* fake_address(std::size_t number) {
  return reinterpret_cast<void*>(0x1000 + number * 16);  // NOLINT(performance-no-int-to-ptr)
}

// CLLEAK_TEST_ROUNDS makes a longer run of the same seeded test.
inline int fuzz_rounds(int usual) {
  const std::string chosen = clleak::environment_variable("CLLEAK_TEST_ROUNDS");
  if (!chosen.empty()) return std::stoi(chosen);
#ifdef __SANITIZE_ADDRESS__
  return usual / 3;  // each takes ten times as long
#else
  return usual;
#endif
}

class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}
  std::size_t below(std::size_t limit) { return engine_() % limit; }

 private:
  std::mt19937 engine_;
};

}  // namespace test
