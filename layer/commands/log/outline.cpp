#include "layer/commands/log/outline.hpp"

#include "layer/ledger/growing_table.hpp"

namespace clleak::layer {
namespace {

std::uint64_t scaled(std::uint64_t figure, std::uint64_t part, std::uint64_t whole) {
  return static_cast<std::uint64_t>(__uint128_t{figure} * part / whole);
}

}  // namespace

std::uint64_t Outline::bytes_of_all_but(std::uint64_t kept) const {
  return kept >= total_.commands ? 0 : total_.bytes - scaled(total_.bytes, kept, total_.commands);
}

void Outline::add(const Share& share) {
  if (share.work.commands == 0) return;
  const Origin& origin = share.origin;
  Share& sum = shares_[{origin.site->stack, origin.site->kernel_name, origin.lead, origin.stake}];
  sum.origin = origin;
  sum.work += share.work;
  sum.rounds += share.rounds;
  sum.unshared_bytes += share.unshared_bytes;
  total_ += share.work;
}

void Outline::add_dependency(std::uint64_t number, CommandId other) {
  constexpr std::size_t most = 512;
  dependencies_.emplace_hint(dependencies_.end(), number, other);
  if (dependencies_.size() <= most) return;

  // Drop every second dependency on each queue. The later one that stays takes over its target.
  std::map<ledger::Index, CommandId*> just_kept;
  for (auto entry = dependencies_.end(); entry != dependencies_.begin();) {
    CommandId& target = (--entry)->second;
    const auto [later, is_kept] = just_kept.emplace(target.queue(), &target);
    if (is_kept) continue;
    if (target.number() > later->second->number()) *later->second = target;
    just_kept.erase(later);
    entry = dependencies_.erase(entry);
  }
  while (dependencies_.size() > most / 4 * 3) dependencies_.erase(dependencies_.begin());
}

std::vector<Outline::Share> Outline::take_all_but(std::uint64_t kept) {
  const std::uint64_t before = total_.commands;
  if (kept >= before) return {};
  const std::uint64_t wanted = before - kept;
  // With very many origins, a pass over them all is worth it only for several commands at once.
  constexpr std::uint64_t most_origins_per_command = 16;
  if (wanted * most_origins_per_command < shares_.size()) return {};

  std::vector<Share> taken;
  // Remainders are carried on, so that the total is exact. The first one varies, or commands that
  // finish one by one would always be taken from the same origin.
  __uint128_t carry = scaled(before, mix(0, mix(0, kept)), UINT64_MAX) % before;
  for (auto entry = shares_.begin(); entry != shares_.end();) {
    Share& share = entry->second;
    const std::uint64_t all = share.work.commands;
    carry += __uint128_t{all} * wanted;
    if (const auto commands = static_cast<std::uint64_t>(carry / before); commands != 0) {
      const Share& part =
          taken.emplace_back(Share{share.origin,
                                   {commands, scaled(share.work.bytes, commands, all)},
                                   scaled(share.rounds, commands, all),
                                   scaled(share.unshared_bytes, commands, all)});
      share.work -= part.work;
      share.rounds -= part.rounds;
      share.unshared_bytes -= part.unshared_bytes;
      total_ -= part.work;
    }
    carry %= before;
    entry = share.work.commands == 0 ? shares_.erase(entry) : std::next(entry);
  }
  return taken;
}

void Outline::take_dependencies_before(std::uint64_t position, Prerequisites& also) {
  while (!dependencies_.empty() && dependencies_.begin()->first < position)
    also.push_back(
        {dependencies_.extract(dependencies_.begin()).mapped(), Awaited::Scope::with_earlier});
}

}  // namespace clleak::layer
