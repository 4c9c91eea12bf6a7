#include "layer/languages/source_frames.hpp"

#include <bit>

namespace clleak::layer {
namespace {

// It lies past all user addresses.
constexpr std::uintptr_t first_pseudo_address = std::uintptr_t{1} << 63U;

}  // namespace

void* SourceFrames::address_of(std::string_view file, std::string_view function,
                               ledger::SourcePosition position) {
  const ledger::FrameRecord content{std::bit_cast<std::uint64_t>(position), names_.intern(file),
                                    names_.intern(function)};
  if (content.function == 0) return nullptr;
  const std::lock_guard lock(mutex_);
  const auto [known, is_new] =
      by_content_.try_emplace({content.module, content.function, content.offset}, records_.size());
  if (is_new) records_.push_back(content);
  return std::bit_cast<void*>(first_pseudo_address + known->second);
}

std::optional<ledger::FrameRecord> SourceFrames::record_of(void* address) {
  const std::size_t index = reinterpret_cast<std::uintptr_t>(address) - first_pseudo_address;
  const std::lock_guard lock(mutex_);
  return index < records_.size() ? std::optional(records_[index]) : std::nullopt;
}

}  // namespace clleak::layer
