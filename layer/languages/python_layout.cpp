#include "layer/languages/python_layout.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "common/platform/modules.hpp"

namespace clleak::layer {
namespace {

// From 3.13 the interpreter publishes its offsets, since they differ between its builds. They are a
// list of words, the _Py_DebugOffsets. For those versions, a row says which word has each offset.
constexpr int first_that_publishes = 13;

// The stack comes after two thread ids, which are longs. Those have 4 bytes on Windows.
constexpr std::size_t ids = 2 * sizeof(long);

// clang-format off
constexpr std::array<PythonLayout, 7> python_versions = {{
    {9,  8,  {24, 0},   {24, 32, 104},        {104, 112, 120, 40}},
    {10, 8,  {24, 0},   {24, 32, 96},         {104, 112, 120, 40}},
    {11, 8,  {56, 280 + ids}, {48, 32, 56, 69}, {112, 120, 136, 72, 184}},
    {12, 8,  {56, 216 + ids}, {8, 0, 56, 70},   {112, 120, 136, 68, 192}},
    {13, 45, {23, 26},  {29, 30, 31, 33},     {35, 36, 38, 39, 43}},
    {14, 51, {26, 29},  {32, 33, 34, 36, 38}, {40, 41, 43, 44, 48, 49}},
    {15, 59, {26, 32},  {40, 41, 42, 44, 46}, {48, 49, 51, 52, 56, 57}},
}};
// clang-format on

std::optional<PythonLayout> with_published_offsets(PythonLayout layout) {
  const void* runtime = find_global_symbol("_PyRuntime");
  if (runtime == nullptr || std::string_view(static_cast<const char*>(runtime), 8) != "xdebugpy")
    return {};
  auto& [version, type, thread, frame, code] = layout;
  for (std::size_t* offset :
       {&type, &thread.frame, &thread.stack_chunk, &frame.caller, &frame.code, &frame.instruction,
        &frame.owner, &frame.bytecode_copy, &code.file, &code.name, &code.line_table,
        &code.first_line, &code.bytecode, &code.bytecode_copies}) {
    if (*offset != 0) *offset = static_cast<const std::uint64_t*>(runtime)[*offset];
  }
  // These two are neighbours in every version, so a list in another order would show here.
  return code.name == code.file + sizeof(void*) ? std::optional(layout) : std::nullopt;
}

}  // namespace

std::optional<PythonLayout> find_python_layout() {
  const auto get_version = reinterpret_cast<const char* (*)()>(find_global_symbol("Py_GetVersion"));
  // A build with Py_TRACE_REFS has a longer header on each object.
  if (get_version == nullptr || find_global_symbol("PyModule_Create2TraceRefs") != nullptr)
    return {};
  std::string_view version = get_version();
  version = version.substr(0, version.find(' '));
  // An alpha or a beta may be laid out in any way.
  if (!version.starts_with("3.") || version.find_first_of("ab") != std::string_view::npos)
    return {};
  const auto* known = std::ranges::find(python_versions, std::strtol(&version[2], nullptr, 10),
                                        &PythonLayout::minor_version);
  if (known == python_versions.end()) return {};
  return known->minor_version < first_that_publishes ? *known : with_published_offsets(*known);
}

}  // namespace clleak::layer
