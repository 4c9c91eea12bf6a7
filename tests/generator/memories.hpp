// One thread's buffers, images and SVM, and what each of them adds to the peak.
#pragma once

#include <array>
#include <deque>
#include <list>
#include <vector>

#include "commands.hpp"

namespace generator {

// Every transfer and sub-buffer has this size, which for an image is its first row.
inline constexpr std::size_t piece = 256;
inline constexpr std::array<std::size_t, 3> first_pixel = {0, 0, 0};
inline constexpr std::array<std::size_t, 3> first_row = {piece / 4, 1, 1};
inline constexpr cl_image_format four_bytes = {CL_RGBA, CL_UNSIGNED_INT8};

cl_image_desc image_shape(std::size_t bytes);

// A sub-buffer must be aligned, in host memory too. No driver asks for more than this.
struct alignas(1024) AlignedBlock {
  std::array<char, 1024> bytes;
};

// Bytes that count once, for as long as any object has them.
struct Storage : Resource {
  std::size_t bytes = 0;
  int holders = 0;
  std::vector<AlignedBlock> on_host{};
  bool is_mapped = false;
};

struct Memory {
  enum class Type { buffer, sub_buffer, image, svm };

  Type type = Type::buffer;
  Storage* storage = nullptr;
  cl_mem handle = nullptr;
  void* svm = nullptr;
  void* mapping = nullptr;
  int references = 1;
  bool is_kept = false;  // a fault decides what becomes of it

  [[nodiscard]] bool is_buffer() const { return type <= Type::sub_buffer; }
};

class Memories {
 public:
  using Type = Memory::Type;

  Memories(Device& device, Dice& dice, Commands& commands)
      : device_(device), dice_(dice), commands_(commands) {}

  // For an object that `create` makes, with bytes of its own.
  Memory& adopt(Type type, std::size_t bytes, const std::function<void*()>& create);
  // For one that shares the bytes of another.
  Memory& adopt_view(Type type, const Memory& whole, cl_mem handle);

  Memory& new_buffer(std::size_t bytes = 0);
  Memory& new_svm();
  Memory& new_sub_buffer(const Memory& buffer);
  Memory& new_buffer_over(const Memory& svm);
  void create_any();

  // One that a command may use, or null.
  Memory* usable(const std::function<bool(const Memory&)>& fits);
  Memory* mapped();

  void retain_any();
  void release_any();
  // Drops one reference. SVM must be idle, unless `free` is given to make that call.
  void release(Memory& memory, const std::function<void()>& free = {});
  // Once every command has ended.
  void release_all();

 private:
  std::size_t any_size();
  void new_buffer_on_host();
  void new_image();
  void free_svm(Memory& memory);

  Device& device_;
  Dice& dice_;
  Commands& commands_;
  std::deque<Storage> storages_;
  std::list<Memory> live_;
};

}  // namespace generator
