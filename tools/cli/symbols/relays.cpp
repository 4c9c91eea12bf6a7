#include "tools/cli/symbols/relays.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <span>

#include "common/text/strings.hpp"
#include "tools/cli/symbols/bindings.hpp"

namespace clleak {
namespace {

enum class Code { other, loader_or_layer, libffi, interpreter };

// The stacks that pass through one place.
struct Passage {
  std::vector<ledger::Index> stacks;
  std::set<std::string> calls;
  std::set<std::string> callers;  // each is all the frames further out
};

std::string key_of(const ledger::FrameRecord& frame) {
  return fmt::format("{}+{}\n", frame.module, frame.offset);
}

std::string key_of(const LanguageFrame& frame) {
  return fmt::format("{} {}:{}:{}\n", frame.function, frame.file, frame.position.line,
                     frame.position.instruction);
}

template <class Frame>
void add_passage(std::map<std::string, Passage>& passages, const RawStack& stack,
                 ledger::Index index, std::span<const Frame> frames) {
  if (frames.empty()) return;
  Passage& passage = passages[key_of(frames.front())];
  passage.stacks.push_back(index);
  passage.calls.insert(stack.call);
  std::string callers;
  for (const Frame& frame : frames.subspan(1)) callers += key_of(frame);
  if (passage.callers.size() < 2) passage.callers.insert(std::move(callers));
}

Code code_in(const Module& module, const std::function<bool(const Module&)>& is_loader_or_layer) {
  const std::string name = last_part_of(module.path);
  if (is_interpreter(name)) return is_libffi(name) ? Code::libffi : Code::interpreter;
  return is_loader_or_layer(module) ? Code::loader_or_layer : Code::other;
}

// Each is by the place.
struct Passages {
  std::map<std::string, Passage> into_libffi;
  std::map<std::string, Passage> native_methods;
};

// `code` is by module.
void add_stack(const RawStack& stack, ledger::Index index, const std::vector<Code>& code,
               Passages& passages) {
  const std::span source(stack.language_frames);
  std::span native(stack.frames);
  const auto skip = [&](Code kind) {
    const std::size_t before = native.size();
    while (!native.empty() && code[native.front().module] == kind) native = native.subspan(1);
    return native.size() < before;
  };
  skip(Code::loader_or_layer);
  const bool has_libffi = skip(Code::libffi);
  if (skip(Code::interpreter)) {  // it may have libffi linked into it
    add_passage(passages.into_libffi, stack, index, source);
  } else if (!source.empty() && source.front().is_native_method()) {
    add_passage(passages.native_methods, stack, index, source);
  } else if (has_libffi) {
    add_passage(passages.into_libffi, stack, index, native);
  }
}

}  // namespace

std::map<ledger::Index, Relay> relays_in(
    const Snapshot& snapshot, const std::function<bool(const Module&)>& is_loader_or_layer) {
  const bool has_languages = std::ranges::any_of(
      snapshot.stacks, [](const RawStack& stack) { return !stack.language_frames.empty(); });
  const auto is_ffi = [](const Module& module) { return is_libffi(last_part_of(module.path)); };
  if (!has_languages && std::ranges::none_of(snapshot.modules, is_ffi)) return {};

  std::vector<Code> code;
  code.reserve(snapshot.modules.size());
  for (const Module& module : snapshot.modules) code.push_back(code_in(module, is_loader_or_layer));
  Passages passages;
  for (ledger::Index index = 1; index < snapshot.stacks.size(); ++index)
    add_stack(snapshot.stacks[index], index, code, passages);

  std::map<ledger::Index, Relay> relays;
  for (const auto& [place, passage] : passages.into_libffi) {
    if (passage.calls.size() < 2 || passage.callers.size() < 2) continue;
    for (const ledger::Index stack : passage.stacks) relays[stack] = Relay::trampoline;
  }
  for (const auto& [method, passage] : passages.native_methods) {
    if (passage.calls.size() != 1) continue;
    for (const ledger::Index stack : passage.stacks) relays[stack] = Relay::native_method;
  }
  return relays;
}

}  // namespace clleak
