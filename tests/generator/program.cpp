// The main thread runs alone, then beside any workers, and then alone again.
#include "program.hpp"

#include <algorithm>
#include <deque>
#include <thread>
#include <vector>

#include "ok.hpp"

namespace generator {
namespace {

const Fault* choose_fault(unsigned seed, const std::string& name, const Device& device) {
  if (name.empty()) return nullptr;
  std::vector<const Fault*> possible;
  for (const Fault& fault : all_faults()) {
    if (name == fault.name || name == "any") possible.push_back(&fault);
  }
  expect(!possible.empty(), "the name of a fault");
  for (std::size_t turn = 0; turn < possible.size(); ++turn) {
    const Fault* fault = possible[(seed + turn) % possible.size()];
    if (fault->works_on(device)) return fault;
  }
  return nullptr;
}

void run_stretch(Mix& mix, const Fault* fault) {
  mix.run(10 + mix.dice.below(40));
  if (fault != nullptr) fault->inject(mix);
  mix.run(mix.dice.below(30));
}

std::vector<Mix::Batch> roll_batches(Dice& dice) {
  std::vector<Mix::Batch> batches;
  if (dice.one_in(4)) batches.push_back(Mix::Batch::reads);
  if (dice.one_in(6)) batches.push_back(Mix::Batch::writes);
  if (dice.one_in(8)) batches.push_back(Mix::Batch::commands);
  return batches;
}

}  // namespace

Answer run_program(unsigned seed, const Choices& choices) {
  Dice dice(seed);
  Device device(dice);
  const Fault* fault = choose_fault(seed, choices.fault, device);
  const auto needs = [&](Fault::Need need) { return fault != nullptr && fault->has_need(need); };

  Mix main(device, dice.split());
  std::deque<Mix> workers;
  if (dice.one_in(3) || choices.always_threads) {
    for (std::size_t count = 1 + dice.below(3); count > 0; --count)
      workers.emplace_back(device, dice.split());
  }
  // Nine queues from one line would count as growth.
  main.commands.most_queues = std::min<std::size_t>(4, 8 - 2 * workers.size());
  const bool in_worker = !workers.empty() && dice.one_in(2) && !needs(Fault::no_other_thread);
  const bool comes_first = !in_worker && dice.one_in(2);
  (in_worker ? workers.front() : main).batches_to_come = roll_batches(dice);

  run_stretch(main, comes_first ? fault : nullptr);
  if (needs(Fault::no_user_events)) {
    main.commands.open_all_gates();
    main.commands.may_gate = false;
    for (Mix& worker : workers) worker.commands.may_gate = &worker == &workers.front();
  }
  // A worker may leave its commands, queues and memory for the main thread to clear up.
  const bool workers_finish = dice.one_in(2);
  std::vector<std::jthread> threads;
  for (Mix& worker : workers) {
    const Fault* own = in_worker && threads.empty() ? fault : nullptr;
    threads.emplace_back([&worker, own, workers_finish] {
      run_stretch(worker, own);
      workers_finish ? worker.finish() : worker.commands.open_all_gates();
    });
  }
  main.run(dice.below(40));
  threads.clear();
  main.commands.may_gate = true;
  run_stretch(main, in_worker || comes_first ? nullptr : fault);

  for (Mix& worker : workers) {
    if (!workers_finish) worker.finish();
  }
  main.finish();
  return {device.peak.bytes(), fault};
}

}  // namespace generator
