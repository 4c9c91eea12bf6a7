// One thread's share of a program: random steps, each of which is correct OpenCL.
#pragma once

#include <list>
#include <vector>

#include "commands.hpp"
#include "memories.hpp"

namespace generator {

// Host memory for transfers.
struct Staging : Resource {
  std::vector<char> bytes = std::vector<char>(piece);
  bool was_read_into = false;  // by its last user
  bool is_kept = false;        // a fault has it

  void change() {
    for (char& byte : bytes) ++byte;
  }
};

class Mix {
 public:
  Mix(Device& shared, Dice own_dice);

  void run(std::size_t steps);
  // Runs some steps in which the program learns of no command's end, and no user event is made.
  void run_without_waiting();
  // Waits for everything, and releases it.
  void finish();

  Staging& new_staging() { return stagings_.emplace_back(); }
  void fill(Queue& queue, Memory& memory, Command* gate = nullptr);
  void launch(Queue& queue, Memory& memory, Command* gate = nullptr);

  Device& device;
  Dice dice;
  Commands commands;
  Memories memories;

  // A program has at most one batch of each sort, since more would rightly be a backlog.
  enum class Batch { commands, writes, reads };
  std::vector<Batch> batches_to_come;

 private:
  void step();
  void step_on_memory();
  void step_with_waits();

  [[nodiscard]] bool takes_commands(const Memory& memory) const;
  Staging& staging_for(bool read);
  void write(Queue& queue, Memory& memory);
  void read(Queue& queue, Memory& memory);
  void copy(Queue& queue, Memory& to);
  void map(Queue& queue, Memory& memory);
  void unmap(Memory& memory);
  void enqueue_batch(Batch batch);

  cl_kernel kernel_;
  std::list<Staging> stagings_;
};

}  // namespace generator
