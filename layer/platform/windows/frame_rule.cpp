#include "layer/stacks/frame_rule.hpp"

#include <bit>
#include <optional>
#include <span>
#include <utility>

#include "common/platform/windows/win32.hpp"

namespace clleak::layer {
namespace {

// Each step of a function's prologue has one of these, the last step first. Some are followed by
// one or two more that only hold a number.
struct UnwindCode {
  std::uint8_t end_of_step;  // counted from the function's start
  std::uint8_t operation : 4;
  std::uint8_t operand : 4;
};

struct UnwindInfo {
  std::uint8_t version : 3;
  std::uint8_t flags : 5;
  std::uint8_t prologue_bytes;
  std::uint8_t code_count;
  std::uint8_t frame_register : 4;  // 0 if it has none
  std::uint8_t frame_offset : 4;    // of that register from the stack pointer, in 16 bytes
};

enum Operation : std::uint8_t {
  push_register,
  allocate_large,
  allocate_small,
  set_frame_register,
  save_register,
  save_register_far,
  describe_epilogue,
  save_vector = 8,
  save_vector_far,
};

constexpr unsigned rbp = 5;

// Its rule is like any other's, but it has no caller. It is looked up as the layer loads, since
// that takes the loader's lock.
const auto start_of_threads = std::bit_cast<DWORD64>(
    function_in<void>(::GetModuleHandleW(L"ntdll.dll"), "RtlUserThreadStart"));

// Undoes a prologue, step by step. Places count from the register that the rule will go by.
class PrologueReader {
 public:
  // Returns false for a frame that needs the system's unwinder.
  bool undo(const UnwindInfo& info, std::uint64_t bytes_run) {
    if (info.version > 2 || (info.frame_register != 0 && info.frame_register != rbp)) return false;
    frame_start_ = info.frame_register != 0 ? -16 * info.frame_offset : 0;
    codes_ = {reinterpret_cast<const UnwindCode*>(&info + 1), info.code_count};
    while (!codes_.empty()) {
      const UnwindCode code = codes_.front();
      codes_ = codes_.subspan(1);
      const bool is_yet_to_run =
          code.operation != describe_epilogue && code.end_of_step > bytes_run;
      if (is_yet_to_run || !undo(code)) return false;
    }
    return true;
  }

  [[nodiscard]] FrameRule rule() const {
    const std::int64_t cfa = stack_pointer_ + 8;
    return {has_frame_pointer_ ? FrameRule::Cfa::frame_pointer : FrameRule::Cfa::stack_pointer,
            saved_rbp_ ? FrameRule::Saved::by_cfa : FrameRule::Saved::unchanged, cfa,
            saved_rbp_.value_or(cfa) - cfa};
  }

 private:
  bool undo(UnwindCode code) {
    const auto note_save = [&](std::int64_t place) {
      if (code.operand == rbp) saved_rbp_ = place;
    };
    switch (code.operation) {
      case push_register: note_save(std::exchange(stack_pointer_, stack_pointer_ + 8)); break;
      case allocate_large: stack_pointer_ += code.operand == 0 ? 8 * number(1) : number(2); break;
      case allocate_small: stack_pointer_ += 8 * code.operand + 8; break;
      case set_frame_register:
        has_frame_pointer_ = true;
        stack_pointer_ = frame_start_;
        break;
      case save_register: note_save(frame_start_ + 8 * number(1)); break;
      case save_register_far: note_save(frame_start_ + number(2)); break;
      case describe_epilogue: break;
      case save_vector: number(1); break;
      case save_vector_far: number(2); break;
      default: return false;  // such as the frame of an exception
    }
    return true;
  }

  std::int64_t number(std::size_t codes) {
    std::int64_t value = 0;
    for (std::size_t i = 0; i < codes && !codes_.empty(); ++i, codes_ = codes_.subspan(1))
      value |= std::int64_t{std::bit_cast<std::uint16_t>(codes_.front())} << (16 * i);
    return value;
  }

  std::span<const UnwindCode> codes_;
  std::int64_t frame_start_ = 0;  // where the stack pointer was at the end of the prologue
  std::int64_t stack_pointer_ = 0;
  bool has_frame_pointer_ = false;
  std::optional<std::int64_t> saved_rbp_;
};

}  // namespace

FrameRule read_frame_rule(std::uintptr_t return_address) {
  DWORD64 base = 0;
  const RUNTIME_FUNCTION* function = ::RtlLookupFunctionEntry(return_address - 1, &base, nullptr);
  if (function == nullptr) return {};
  if (base + function->BeginAddress == start_of_threads) return {FrameRule::Cfa::outermost};
  PrologueReader reader;
  // A compiler may split a function. Each piece then names the one whose prologue ran before it.
  for (std::uint64_t bytes_run = return_address - base - function->BeginAddress;;
       bytes_run = UINT64_MAX) {
    const auto* info = std::bit_cast<const UnwindInfo*>(base + function->UnwindData);
    if (function->UnwindData % 2 != 0 || !reader.undo(*info, bytes_run)) return {};
    if ((info->flags & UNW_FLAG_CHAININFO) == 0) return reader.rule();
    function = reinterpret_cast<const RUNTIME_FUNCTION*>(
        reinterpret_cast<const UnwindCode*>(info + 1) + (info->code_count + 1) / 2 * 2);
  }
}

}  // namespace clleak::layer
