#include "layer/languages/hotspot_threads.hpp"

#include <bit>
#include <string_view>

#include "common/platform/modules.hpp"
#include "common/platform/own_memory.hpp"
#include "layer/languages/foreign.hpp"

namespace clleak::layer {
namespace {

// One of the lists that HotSpot publishes, such as gHotSpotVMStructs. Further symbols give the size
// of an entry and the offsets of its columns.
class PublishedList {
 public:
  PublishedList(const std::string& jvm_module, const std::string& name)
      : module_(jvm_module), prefix_("gHotSpotVM" + name) {}

  // The column `wanted` of the first entry that `matches` takes.
  template <class Value, class Matches>
  std::optional<Value> find(const char* wanted, Matches matches) const {
    const auto* entry = std::bit_cast<const std::byte*>(word("s"));
    const std::uintptr_t stride = word("EntryArrayStride");
    if (entry == nullptr || stride == 0) return {};
    // The first column is a name, and is null in the last entry.
    for (; field_at(entry, 0) != nullptr; entry += stride) {
      if (matches(entry)) return field_at<Value>(entry, offset_of(wanted));
    }
    return {};
  }

  [[nodiscard]] std::size_t offset_of(const std::string& column) const {
    return word("Entry" + column + "Offset");
  }

 private:
  [[nodiscard]] std::uintptr_t word(const std::string& suffix) const {
    const void* symbol = find_symbol_from(module_, (prefix_ + suffix).c_str());
    return symbol != nullptr ? field_at<std::uintptr_t>(symbol, 0) : 0;
  }

  const std::string& module_;
  std::string prefix_;
};

std::optional<std::size_t> offset_in_thread(const std::string& jvm_module, std::string_view field) {
  const PublishedList fields(jvm_module, "Struct");
  const std::size_t field_name = fields.offset_of("FieldName");
  return fields.find<std::size_t>("Offset", [&](const void* entry) {
    const std::string_view type = field_at<const char*>(entry, 0);
    return (type == "JavaThread" || type == "Thread") &&
           field_at<const char*>(entry, field_name) == field;
  });
}

// The JNIEnv is a member of the thread's object, at an offset that is not published. So this goes
// back from there, until the fields that describe the stack fit the one that it runs on.
const std::byte* thread_around(const void* jni, std::size_t stack_base, std::size_t stack_size) {
  constexpr std::size_t longest_way = 4096;
  constexpr std::uintptr_t largest_stack = std::uintptr_t{1} << 36U;
  const auto here = std::bit_cast<std::uintptr_t>(__builtin_frame_address(0));
  for (std::size_t back = sizeof(void*); back < longest_way; back += sizeof(void*)) {
    const std::byte* thread = static_cast<const std::byte*>(jni) - back;
    const auto read = [&](std::size_t offset) {
      return is_readable_word(std::bit_cast<std::uintptr_t>(thread + offset))
                 ? field_at<std::uintptr_t>(thread, offset)
                 : 0;
    };
    const std::uintptr_t base = read(stack_base);
    const std::uintptr_t size = read(stack_size);
    // The object also has the stack's two ends side by side. On Windows those are small numbers, so
    // the lower one could pass for a size.
    if (page_of(base) == base && page_of(size) == size && size < largest_stack && size < base / 2 &&
        base - here < size)
      return thread;
  }
  return nullptr;
}

}  // namespace

std::optional<HotSpotThreads> HotSpotThreads::find(const std::string& jvm_module, const void* jni) {
  const auto state = offset_in_thread(jvm_module, "_thread_state");
  const auto stack_base = offset_in_thread(jvm_module, "_stack_base");
  const auto stack_size = offset_in_thread(jvm_module, "_stack_size");
  const auto in_native =
      PublishedList(jvm_module, "IntConstant").find<std::int32_t>("Value", [](const void* entry) {
        return field_at<const char*>(entry, 0) == std::string_view("_thread_in_native");
      });
  if (!state || !stack_base || !stack_size || !in_native) return {};
  const std::byte* thread = thread_around(jni, *stack_base, *stack_size);
  if (thread == nullptr) return {};
  HotSpotThreads threads;
  threads.state_from_jni_ = thread + *state - static_cast<const std::byte*>(jni);
  threads.in_native_ = *in_native;
  return threads;
}

bool HotSpotThreads::is_in_ordinary_call(const void* jni) const {
  return field_at<std::int32_t>(static_cast<const std::byte*>(jni) + state_from_jni_, 0) ==
         in_native_;
}

}  // namespace clleak::layer
