#include "layer/stacks/frame_rule.hpp"

#include <array>
#include <cstring>
#include <string_view>
#include <vector>

// libgcc's search for the FDE that covers an address, which its headers do not declare. The last of
// the bases is the function's start.
extern "C" const unsigned char* find_fde(
    std::uintptr_t address, std::array<std::uintptr_t, 3>* bases) __asm__("_Unwind_Find_FDE");

namespace clleak::layer {
namespace {

using Cfa = FrameRule::Cfa;
using Saved = FrameRule::Saved;

#ifdef __x86_64__
constexpr bool is_x86_64 = true;
#else
constexpr bool is_x86_64 = false;
#endif

// DWARF's register numbers for x86-64, and the two operations that are understood here.
constexpr std::uint64_t frame_pointer = 6;
constexpr std::uint64_t stack_pointer = 7;
constexpr std::uint64_t return_column = 16;
constexpr std::uint8_t DW_OP_breg6 = 0x76;
constexpr std::uint8_t DW_OP_deref = 0x06;

enum Instruction : std::uint8_t {
  DW_CFA_nop = 0x00,
  DW_CFA_advance_loc1 = 0x02,
  DW_CFA_advance_loc2,
  DW_CFA_advance_loc4,
  DW_CFA_offset_extended,
  DW_CFA_restore_extended,
  DW_CFA_undefined,
  DW_CFA_same_value,
  DW_CFA_register,
  DW_CFA_remember_state,
  DW_CFA_restore_state,
  DW_CFA_def_cfa,
  DW_CFA_def_cfa_register,
  DW_CFA_def_cfa_offset,
  DW_CFA_def_cfa_expression,
  DW_CFA_expression,
  DW_CFA_offset_extended_sf,
  DW_CFA_GNU_args_size = 0x2e,
  DW_CFA_advance_loc = 0x40,
  DW_CFA_offset = 0x80,
  DW_CFA_restore = 0xc0,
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

  std::uint64_t leb128(bool is_signed = false) {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const std::uint8_t part = byte();
      value |= std::uint64_t{part & 0x7fU} << shift;
      if ((part & 0x80U) != 0) continue;
      return is_signed && (part & 0x40U) != 0 ? value | ~std::uint64_t{0x7f} << shift : value;
    }
    return value;
  }

  std::int64_t sleb128() { return static_cast<std::int64_t>(leb128(true)); }

  // Takes off a block that starts with its length.
  Reader block() { return take(leb128()); }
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

// Runs the call frame instructions of a function's CIE and FDE, up to one address.
class CfiInterpreter {
 public:
  CfiInterpreter(std::uintptr_t start, std::uintptr_t target) : location_(start), target_(target) {}

  FrameRule rule_from(Reader fde) {
    const unsigned char* link = fde.at;
    Reader cie = entry_at(link - fde.fixed<std::uint32_t>());
    const std::size_t pointer_size = read_cie(cie);
    if (pointer_size == 0 || !run(cie)) return {};
    initial_ = state_;
    fde.take(2 * pointer_size);
    fde.block();
    if (!run(fde) || state_.return_is == ReturnIs::elsewhere) return {};
    return state_.return_is == ReturnIs::undefined ? FrameRule{Cfa::outermost} : state_.rule;
  }

 private:
  enum class ReturnIs { below_cfa, undefined, elsewhere };
  struct State {
    FrameRule rule;
    ReturnIs return_is = ReturnIs::elsewhere;
  };

  // Returns the size of an address, or 0 for a signal frame or any other unusual one.
  std::size_t read_cie(Reader& cie) {
    cie.fixed<std::uint32_t>();
    const std::uint8_t version = cie.byte();
    const std::string_view augmentation = reinterpret_cast<const char*>(cie.at);
    cie.take(augmentation.size() + 1);
    if (version > 3 || !augmentation.starts_with('z') || cie.leb128() != 1) return 0;
    data_alignment_factor_ = cie.sleb128();
    if (cie.leb128() != return_column) return 0;
    Reader data = cie.block();
    std::size_t pointer_size = sizeof(void*);
    for (const char letter : augmentation.substr(1)) {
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
    switch (first >= DW_CFA_advance_loc ? first - operand : first) {
      case DW_CFA_nop: break;
      case DW_CFA_advance_loc: location_ += operand; break;
      case DW_CFA_advance_loc1: location_ += code.byte(); break;
      case DW_CFA_advance_loc2: location_ += code.fixed<std::uint16_t>(); break;
      case DW_CFA_advance_loc4: location_ += code.fixed<std::uint32_t>(); break;
      case DW_CFA_offset: return save(operand, code, false);
      case DW_CFA_offset_extended: return save(code.leb128(), code, false);
      case DW_CFA_offset_extended_sf: return save(code.leb128(), code, true);
      case DW_CFA_restore: restore_column(operand); break;
      case DW_CFA_restore_extended: restore_column(code.leb128()); break;
      case DW_CFA_undefined: return set_column(code.leb128(), Saved::unknown, ReturnIs::undefined);
      case DW_CFA_same_value:
        return set_column(code.leb128(), Saved::unchanged, ReturnIs::elsewhere);
      case DW_CFA_register: return move_to_register(code);
      case DW_CFA_expression: return save_by_expression(code);
      case DW_CFA_remember_state: remembered_.push_back(state_); break;
      case DW_CFA_restore_state:
        if (remembered_.empty()) return false;
        state_ = remembered_.back();
        remembered_.pop_back();
        break;
      case DW_CFA_def_cfa: set_cfa(code.leb128()); [[fallthrough]];
      case DW_CFA_def_cfa_offset:
        state_.rule.cfa_offset = static_cast<std::int64_t>(code.leb128());
        break;
      case DW_CFA_def_cfa_register: set_cfa(code.leb128()); break;
      case DW_CFA_def_cfa_expression: set_cfa_expression(code.block()); break;
      case DW_CFA_GNU_args_size: code.leb128(); break;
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
    const std::int64_t at =
        static_cast<std::int64_t>(code.leb128(is_signed)) * data_alignment_factor_;
    return set_column(column, Saved::by_cfa, at == -8 ? ReturnIs::below_cfa : ReturnIs::elsewhere,
                      at);
  }

  bool move_to_register(Reader& code) {
    const std::uint64_t column = code.leb128();
    code.leb128();
    return set_column(column, Saved::unknown, ReturnIs::elsewhere);
  }

  bool save_by_expression(Reader& code) {
    const std::uint64_t column = code.leb128();
    Reader where = code.block();
    const bool by_frame_pointer = where.byte() == DW_OP_breg6;
    const std::int64_t at = by_frame_pointer ? where.sleb128() : 0;
    return set_column(
        column,
        by_frame_pointer && where.at == where.end ? Saved::by_frame_pointer : Saved::unknown,
        ReturnIs::elsewhere, at);
  }

  void set_cfa(std::uint64_t column) {
    state_.rule.cfa = column == stack_pointer ? Cfa::stack_pointer : Cfa::unknown;
    if (column == frame_pointer) state_.rule.cfa = Cfa::frame_pointer;
  }

  void set_cfa_expression(Reader where) {
    state_.rule.cfa = Cfa::unknown;
    if (where.byte() != DW_OP_breg6) return;
    state_.rule.cfa_offset = where.sleb128();
    if (where.at + 1 == where.end && where.byte() == DW_OP_deref)
      state_.rule.cfa = Cfa::stored_by_frame_pointer;
  }

  std::uintptr_t location_;
  std::uintptr_t target_;
  std::int64_t data_alignment_factor_ = 0;
  State state_;
  State initial_;
  std::vector<State> remembered_;
};

}  // namespace

FrameRule read_frame_rule(std::uintptr_t return_address) {
  const std::uintptr_t call = return_address - 1;
  std::array<std::uintptr_t, 3> bases{};
  const unsigned char* fde = is_x86_64 ? find_fde(call, &bases) : nullptr;
  return fde != nullptr ? CfiInterpreter(bases.back(), call).rule_from(entry_at(fde)) : FrameRule{};
}

}  // namespace clleak::layer
