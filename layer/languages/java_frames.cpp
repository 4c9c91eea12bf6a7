#include "layer/languages/java_frames.hpp"

#include <algorithm>
#include <string>
#include <string_view>

#include "common/text/strings.hpp"
#include "layer/languages/jvm.hpp"

namespace clleak::layer {
namespace {

using java::jvmti::Allocated;

// The JVM generates such classes, or swaps one for another once a call is hot. With them, equal
// runs would have different stacks. A hidden class, such as a lambda's, has a dot in its name.
bool only_dispatches(std::string_view type) {
  return type.starts_with("java/lang/invoke/") || type.starts_with("jdk/internal/foreign/") ||
         type.starts_with("jdk/internal/reflect/") || type.starts_with("sun/reflect/") ||
         contains(type, ".") || contains(type, "$$Lambda") || contains(type, "/$Proxy") ||
         type.starts_with("$Proxy");
}

// 0 if the class was compiled without lines. The table need not be in order.
int line_of(void* tools, const java::jvmti::Frame& frame) {
  if (frame.location < 0) return ledger::SourcePosition::native_method;
  Allocated<java::jvmti::LineEntry> table(tools);
  std::int32_t count = 0;
  java::jvmti::get_line_number_table(tools, frame.method, &count, table.out());
  java::jvmti::LineEntry nearest{-1, 0};
  for (const auto& entry : std::span(table.get(), static_cast<std::size_t>(count))) {
    if (entry.start <= frame.location && entry.start > nearest.start) nearest = entry;
  }
  return nearest.line;
}

}  // namespace

std::size_t JavaFrames::walk(std::span<void*> frames, std::span<java::jvmti::Frame> scratch) {
  using Obstacle = JvmAccess::Obstacle;
  const auto [obstacle, tools] = access_to_jvm();
  if (obstacle == Obstacle::no_java_thread || frames.empty()) return 0;
  if (obstacle != Obstacle::none) {
    frames.front() = known_.address_of(
        "", obstacle == Obstacle::critical_call ? ledger::critical_java_call : ledger::unread_java,
        {.language = ledger::Language::java});
    return frames.front() != nullptr ? 1 : 0;
  }
  std::int32_t depth = 0;
  if (java::jvmti::get_stack_trace(tools, nullptr, 0, static_cast<std::int32_t>(frames.size()),
                                   scratch.data(), &depth) != java::success)
    return 0;
  std::size_t count = 0;
  for (const java::jvmti::Frame& frame : scratch.first(static_cast<std::size_t>(depth))) {
    if (void* address = address_of(tools, frame)) frames[count++] = address;
  }
  return count;
}

// A method's id is never given to another, even once its class has been unloaded.
void* JavaFrames::address_of(void* tools, const java::jvmti::Frame& frame) {
  const std::uint64_t hash = mix(mix(0, reinterpret_cast<std::uintptr_t>(frame.method)),
                                 static_cast<std::uint64_t>(frame.location));
  const Place* known = places_.find(hash, [&](const Place& place) {
    return place.frame.method == frame.method && place.frame.location == frame.location;
  });
  return (known != nullptr ? *known : places_.add(hash, {frame, look_up(tools, frame)})).address;
}

// Null for a frame to leave out.
void* JavaFrames::look_up(void* tools, const java::jvmti::Frame& frame) {
  Allocated<char> method(tools);
  Allocated<char> signature(tools);
  Allocated<char> source(tools);
  // The JVM drops this reference when a native method returns. To delete it here would take a JNI
  // call, which is forbidden while the program has pinned an array.
  java::Object owner = nullptr;
  if (java::jvmti::get_method_name(tools, frame.method, method.out(), nullptr, nullptr) !=
          java::success ||
      java::jvmti::get_method_declaring_class(tools, frame.method, &owner) != java::success ||
      java::jvmti::get_class_signature(tools, owner, signature.out(), nullptr) != java::success)
    return nullptr;
  std::string type = signature.get();
  type = type.substr(1, type.size() - 2);  // it comes as Lcom/example/Blur;
  if (only_dispatches(type)) return nullptr;

  std::string file;
  if (java::jvmti::get_source_file_name(tools, owner, source.out()) == java::success)
    file = type.substr(0, type.rfind('/') + 1) + source.get();
  std::ranges::replace(type, '/', '.');
  return known_.address_of(file, type + '.' + method.get(),
                           {.line = line_of(tools, frame), .language = ledger::Language::java});
}

}  // namespace clleak::layer
