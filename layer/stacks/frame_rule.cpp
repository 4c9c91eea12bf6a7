#include "layer/stacks/frame_rule.hpp"

#include <array>
#include <cstring>
#include <string_view>
#include <vector>

// libgcc's own search, which its headers do not declare. The last of the bases is the function's
// start.
extern "C" const unsigned char* find_description(
    std::uintptr_t address, std::array<std::uintptr_t, 3>* bases) __asm__("_Unwind_Find_FDE");

namespace clleak::layer {
namespace {

using Base = FrameRule::Base;
using Saved = FrameRule::Saved;

#ifdef __x86_64__
constexpr bool is_x86_64 = true;
#else
constexpr bool is_x86_64 = false;
#endif

// DWARF's numbers
constexpr std::uint64_t frame_pointer = 6;
constexpr std::uint64_t stack_pointer = 7;
constexpr std::uint64_t return_column = 16;
constexpr std::uint8_t frame_pointer_plus = 0x76;
constexpr std::uint8_t dereference = 0x06;

enum Instruction : std::uint8_t {
  nop = 0x00,
  advance_1 = 0x02,
  advance_2,
  advance_4,
  offset_extended,
  restore_extended,
  undefined,
  same_value,
  in_register,
  remember_state,
  restore_state,
  define_base,
  define_base_register,
  define_base_offset,
  define_base_expression,
  expression,
  offset_extended_signed,
  arguments_size = 0x2e,
  advance = 0x40,
  offset = 0x80,
  restore = 0xc0,
};

struct Reader {
  template <class Value>
  Value fixed() {
    Value value{};
    std::memcpy(&value, at, sizeof value);
    at += sizeof value;
    return value;
  }

  std::uint8_t byte() { return *at++; }

  std::uint64_t number(bool is_signed = false) {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const std::uint8_t part = byte();
      value |= std::uint64_t{part & 0x7fU} << shift;
      if ((part & 0x80U) != 0) continue;
      return is_signed && (part & 0x40U) != 0 ? value | ~std::uint64_t{0x7f} << shift : value;
    }
    return value;
  }

  std::int64_t signed_number() { return static_cast<std::int64_t>(number(true)); }

  // Takes off a block that starts with its length.
  Reader block() { return take(number()); }
  Reader take(std::uint64_t length) {
    at += length;
    return {at - length, at};
  }

  const unsigned char* at;
  const unsigned char* end;
};

Reader entry_at(const unsigned char* start) {
  Reader reader{start, nullptr};
  return reader.take(reader.fixed<std::uint32_t>());
}

// 0 for the rare forms.
std::size_t size_of_pointer(std::uint8_t encoding) {
  constexpr std::array<std::size_t, 8> sizes = {8, 0, 2, 4, 8};
  return sizes.at(encoding & 7U);
}

// Runs the instructions that describe a function, up to one address.
class Interpreter {
 public:
  Interpreter(std::uintptr_t start, std::uintptr_t target) : location_(start), target_(target) {}

  FrameRule rule_from(Reader description) {
    const unsigned char* link = description.at;
    Reader common = entry_at(link - description.fixed<std::uint32_t>());
    const std::size_t pointer_size = read_header(common);
    if (pointer_size == 0 || !run(common)) return {};
    initial_ = state_;
    description.take(2 * pointer_size);
    description.block();
    if (!run(description) || state_.return_is == ReturnIs::elsewhere) return {};
    return state_.return_is == ReturnIs::undefined ? FrameRule{Base::outermost} : state_.rule;
  }

 private:
  enum class ReturnIs { below_base, undefined, elsewhere };
  struct State {
    FrameRule rule;
    ReturnIs return_is = ReturnIs::elsewhere;
  };

  // Returns the size of an address, or 0 for a signal frame or any other that is out of the
  // ordinary.
  std::size_t read_header(Reader& common) {
    common.fixed<std::uint32_t>();
    const std::uint8_t version = common.byte();
    const std::string_view letters = reinterpret_cast<const char*>(common.at);
    common.take(letters.size() + 1);
    if (version > 3 || !letters.starts_with('z') || common.number() != 1) return 0;
    data_unit_ = common.signed_number();
    if (common.number() != return_column) return 0;
    Reader data = common.block();
    std::size_t pointer_size = sizeof(void*);
    for (const char letter : letters.substr(1)) {
      if (letter != 'R' && letter != 'P' && letter != 'L') return 0;
      const std::size_t size = size_of_pointer(data.byte());
      if (letter == 'R') pointer_size = size;
      if (letter == 'P' && data.take(size).at == data.at) return 0;
    }
    return pointer_size;
  }

  bool run(Reader code) {
    while (code.at < code.end && location_ <= target_) {
      if (!step(code)) return false;
    }
    return true;
  }

  bool step(Reader& code) {
    const std::uint8_t first = code.byte();
    const std::uint8_t operand = first & 0x3fU;
    switch (first >= advance ? first - operand : first) {
      case nop: break;
      case advance: location_ += operand; break;
      case advance_1: location_ += code.byte(); break;
      case advance_2: location_ += code.fixed<std::uint16_t>(); break;
      case advance_4: location_ += code.fixed<std::uint32_t>(); break;
      case offset: return save(operand, code, false);
      case offset_extended: return save(code.number(), code, false);
      case offset_extended_signed: return save(code.number(), code, true);
      case restore: restore_column(operand); break;
      case restore_extended: restore_column(code.number()); break;
      case undefined: return set_column(code.number(), Saved::unknown, ReturnIs::undefined);
      case same_value: return set_column(code.number(), Saved::unchanged, ReturnIs::elsewhere);
      case in_register: return move_to_register(code);
      case expression: return save_by_expression(code);
      case remember_state: remembered_.push_back(state_); break;
      case restore_state:
        if (remembered_.empty()) return false;
        state_ = remembered_.back();
        remembered_.pop_back();
        break;
      case define_base: set_base(code.number()); [[fallthrough]];
      case define_base_offset:
        state_.rule.base_offset = static_cast<std::int64_t>(code.number());
        break;
      case define_base_register: set_base(code.number()); break;
      case define_base_expression: set_base_expression(code.block()); break;
      case arguments_size: code.number(); break;
      default: return false;
    }
    return true;
  }

  bool set_column(std::uint64_t column, Saved saved, ReturnIs return_is, std::int64_t at = 0) {
    if (column == return_column) state_.return_is = return_is;
    if (column == frame_pointer) {
      state_.rule.saved = saved;
      state_.rule.saved_offset = at;
    }
    return column != stack_pointer;
  }

  void restore_column(std::uint64_t column) {
    set_column(column, initial_.rule.saved, initial_.return_is, initial_.rule.saved_offset);
  }

  bool save(std::uint64_t column, Reader& code, bool is_signed) {
    const std::int64_t at = static_cast<std::int64_t>(code.number(is_signed)) * data_unit_;
    return set_column(column, Saved::by_base, at == -8 ? ReturnIs::below_base : ReturnIs::elsewhere,
                      at);
  }

  bool move_to_register(Reader& code) {
    const std::uint64_t column = code.number();
    code.number();
    return set_column(column, Saved::unknown, ReturnIs::elsewhere);
  }

  bool save_by_expression(Reader& code) {
    const std::uint64_t column = code.number();
    Reader where = code.block();
    const bool by_frame_pointer = where.byte() == frame_pointer_plus;
    const std::int64_t at = by_frame_pointer ? where.signed_number() : 0;
    return set_column(
        column,
        by_frame_pointer && where.at == where.end ? Saved::by_frame_pointer : Saved::unknown,
        ReturnIs::elsewhere, at);
  }

  void set_base(std::uint64_t column) {
    state_.rule.base = column == stack_pointer ? Base::stack_pointer : Base::unknown;
    if (column == frame_pointer) state_.rule.base = Base::frame_pointer;
  }

  void set_base_expression(Reader where) {
    state_.rule.base = Base::unknown;
    if (where.byte() != frame_pointer_plus) return;
    state_.rule.base_offset = where.signed_number();
    if (where.at + 1 == where.end && where.byte() == dereference)
      state_.rule.base = Base::stored_by_frame_pointer;
  }

  std::uintptr_t location_;
  std::uintptr_t target_;
  std::int64_t data_unit_ = 0;
  State state_;
  State initial_;
  std::vector<State> remembered_;
};

}  // namespace

FrameRule read_frame_rule(std::uintptr_t return_address) {
  const std::uintptr_t call = return_address - 1;
  std::array<std::uintptr_t, 3> bases{};
  const unsigned char* description = is_x86_64 ? find_description(call, &bases) : nullptr;
  return description != nullptr ? Interpreter(bases.back(), call).rule_from(entry_at(description))
                                : FrameRule{};
}

}  // namespace clleak::layer
