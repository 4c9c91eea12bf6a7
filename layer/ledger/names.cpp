#include "layer/ledger/names.hpp"

#include <array>
#include <bit>

namespace clleak::layer {

Index Names::intern(std::string_view text) {
  text = text.substr(0, ledger::longest_text);
  if (text.empty()) return 0;

  const std::lock_guard lock(mutex_);
  if (const auto found = known_.find(text); found != known_.end()) return found->second;

  const auto length = static_cast<Index>(text.size());
  const Index first = ledger_.append<ledger::TextByte>(sizeof length + length);
  if (first == 0) {
    ledger_.count_loss(ledger::Loss::names);
    return 0;
  }
  Index next = first;
  const auto put = [&](char byte) { ledger_.at<ledger::TextByte>(next++).value = byte; };
  for (const char byte : std::bit_cast<std::array<char, sizeof length>>(length)) put(byte);
  for (const char byte : text) put(byte);
  texts_[first] = known_.emplace(text, first).first->first.c_str();
  return first;
}

Index Names::intern_label(std::string_view text) {
  constexpr std::size_t longest = 128;
  constexpr std::size_t most = 1 << 14;
  text = text.substr(0, longest);
  {
    const std::lock_guard lock(mutex_);
    if (!known_.contains(text) && ++labels_ > most) text = "(too many names)";
  }
  return intern(text);
}

const char* Names::text(Index index) {
  const std::lock_guard lock(mutex_);
  return texts_.at(index);
}

}  // namespace clleak::layer
