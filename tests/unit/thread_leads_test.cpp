#include "layer/commands/log/thread_leads.hpp"

#include <map>

#include "tests/generator/dice.hpp"
#include "tests/support/catch.hpp"

TEST_CASE("the highest lead is that of a plain sum over all threads, however they take turns") {
  using clleak::layer::ThreadLeads;
  test::Dice dice(GENERATE(1, 2, 3));
  ThreadLeads leads;
  struct Thread {
    ThreadLeads::Lead* lead = nullptr;
    std::uint64_t unwaited = 0;
    bool has_waited = false;
  };
  std::map<std::uint64_t, Thread> threads;
  for (int step = 0; step < 3000; ++step) {
    const std::uint64_t id = 1 + dice.below(40);
    Thread& thread = threads[id];
    if (const std::size_t roll = dice.below(100); roll < 70 || thread.unwaited == 0) {
      thread.lead = &leads.for_enqueue(id);
      thread.lead->unwaited.commands = thread.unwaited += 1 + dice.below(5);
    } else if (roll < 98) {
      leads.to_change(*thread.lead).commands = thread.unwaited = dice.below(thread.unwaited);
    } else {
      leads.count_wait(id);
      thread.has_waited = true;
    }
    if (dice.below(3) != 0) continue;
    std::uint64_t highest = 0;
    std::uint64_t never_waiting = 0;
    for (const auto& [other, each] : threads) {
      highest = std::max(highest, each.unwaited);
      never_waiting += each.has_waited ? 0 : each.unwaited;
    }
    REQUIRE(leads.sum_up().lead.commands == std::max(highest, never_waiting));
    REQUIRE(leads.of(id).commands == (thread.has_waited ? thread.unwaited : never_waiting));
  }
}
