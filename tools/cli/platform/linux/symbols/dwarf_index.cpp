#include "tools/cli/platform/linux/symbols/dwarf_index.hpp"

#include <dwarf.h>
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "tools/cli/symbols/function_names.hpp"

namespace clleak {
namespace {

std::string text_attribute(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  const char* text = dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
  return text != nullptr ? text : "";
}

Dwarf_Word number_attribute(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr_integrate(&die, name, &attribute), &number);
  return number;
}

std::vector<Dwarf_Die> children_of(Dwarf_Die& parent) {
  std::vector<Dwarf_Die> children;
  Dwarf_Die child;
  for (int end = dwarf_child(&parent, &child); end == 0; end = dwarf_siblingof(&child, &child))
    children.push_back(child);
  return children;
}

bool is_named_scope(int tag) {
  return tag == DW_TAG_namespace || tag == DW_TAG_class_type || tag == DW_TAG_structure_type ||
         tag == DW_TAG_union_type || tag == DW_TAG_subprogram || tag == DW_TAG_module;
}

// The DIE that stands in the function's own scope.
Dwarf_Die declaration_of(Dwarf_Die die) {
  constexpr int longest_chain = 8;  // a damaged file may loop
  Dwarf_Attribute link;
  for (int step = 0; step < longest_chain; ++step) {
    if (dwarf_attr(&die, DW_AT_abstract_origin, &link) == nullptr &&
        dwarf_attr(&die, DW_AT_specification, &link) == nullptr) {
      break;
    }
    if (dwarf_formref_die(&link, &die) == nullptr) break;
  }
  return die;
}

// The function, then each call inlined at the address, outermost first.
std::vector<Dwarf_Die> inline_chain(Dwarf_Die function, Dwarf_Addr address) {
  std::vector<Dwarf_Die> chain = {function};
  for (Dwarf_Die scope = function;;) {
    std::vector<Dwarf_Die> children = children_of(scope);
    const auto inner = std::ranges::find_if(
        children, [&](Dwarf_Die& child) { return dwarf_haspc(&child, address) == 1; });
    if (inner == children.end()) return chain;
    scope = *inner;
    if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine) chain.push_back(scope);
  }
}

std::string full_path(Dwarf_Die& unit, const char* file) {
  if (file == nullptr) return {};
  return (std::filesystem::path(text_attribute(unit, DW_AT_comp_dir)) / file).lexically_normal();
}

SourceFrame location_of_call(Dwarf_Die& unit, Dwarf_Die& inlined) {
  SourceFrame frame;
  Dwarf_Files* files = nullptr;
  if (dwarf_getsrcfiles(&unit, &files, nullptr) == 0) {
    frame.file = full_path(
        unit, dwarf_filesrc(files, number_attribute(inlined, DW_AT_call_file), nullptr, nullptr));
  }
  frame.line = static_cast<int>(number_attribute(inlined, DW_AT_call_line));
  return frame;
}

}  // namespace

DwarfIndex::DwarfIndex(Dwarf* dwarf) {
  Dwarf_CU* unit = nullptr;
  Dwarf_Die die;
  while (dwarf_get_units(dwarf, unit, &unit, nullptr, nullptr, &die, nullptr) == 0) {
    if (die.addr != nullptr) add_ranges(die, unit_ranges_);
  }
}

void DwarfIndex::add_ranges(Dwarf_Die& die, std::vector<Range>& ranges) {
  Dwarf_Addr base = 0;
  Range range{0, 0, die};
  for (std::ptrdiff_t next = 0;
       (next = dwarf_ranges(&die, next, &base, &range.start, &range.end)) > 0;) {
    if (range.start != 0) ranges.push_back(range);  // code that the linker dropped is left at 0
  }
}

const DwarfIndex::Range* DwarfIndex::find(const std::vector<Range>& ranges, Dwarf_Addr address) {
  const auto found = std::ranges::find_if(
      ranges, [&](const Range& range) { return range.start <= address && address < range.end; });
  return found != ranges.end() ? &*found : nullptr;
}

DwarfIndex::Unit& DwarfIndex::unit_of(Dwarf_Die die) {
  const auto [entry, is_new] = units_.try_emplace(die.cu);
  Unit& unit = entry->second;
  Dwarf_Die root;
  if (!is_new || dwarf_diecu(&die, &root, nullptr, nullptr) == nullptr) return unit;

  std::vector<std::pair<Dwarf_Die, Dwarf_Die>> pending = {{root, root}};  // with its named scope
  while (!pending.empty()) {
    auto [parent, scope] = pending.back();
    pending.pop_back();
    for (Dwarf_Die& child : children_of(parent)) {
      const int tag = dwarf_tag(&child);
      if (tag == DW_TAG_lexical_block) pending.emplace_back(child, scope);
      if (!is_named_scope(tag)) continue;
      if (tag == DW_TAG_subprogram) add_ranges(child, unit.functions);
      if (scope.addr != root.addr) unit.scope_of[child.addr] = scope;
      pending.emplace_back(child, child);
    }
  }
  return unit;
}

std::string DwarfIndex::qualified_name(Dwarf_Die function) {
  constexpr int deepest = 32;
  std::string name;
  const auto prepend = [&](const std::string& part) {
    if (!part.empty()) name = name.empty() ? part : part + "::" + name;
  };
  Dwarf_Die die = function;
  for (int depth = 0; depth < deepest; ++depth) {
    // A mangled name has the scopes in it, even at -g1. Local functions have none.
    if (const std::string symbol = text_attribute(die, DW_AT_linkage_name);
        symbol.starts_with("_Z")) {
      prepend(readable_name(symbol));
      break;
    }
    const std::string part = text_attribute(die, DW_AT_name);
    if (part.empty() && name.starts_with("operator()") && dwarf_tag(&die) != DW_TAG_namespace)
      name = "{lambda}";
    prepend(part);
    die = declaration_of(die);
    const auto& scopes = unit_of(die).scope_of;
    const auto scope = scopes.find(die.addr);
    if (scope == scopes.end()) break;
    die = scope->second;
  }
  return name;
}

// Where it is declared. A lambda's function does not say, but its class does.
std::string DwarfIndex::place_of(Dwarf_Die function) {
  Dwarf_Die die = declaration_of(function);
  const auto& scopes = unit_of(die).scope_of;
  if (number_attribute(die, DW_AT_decl_line) == 0 && scopes.contains(die.addr))
    die = scopes.at(die.addr);
  return fmt::format("{}:{}", number_attribute(die, DW_AT_decl_line),
                     number_attribute(die, DW_AT_decl_column));
}

std::vector<SourceFrame> DwarfIndex::frames_at(Dwarf_Addr address) {
  const Range* in_unit = find(unit_ranges_, address);
  if (in_unit == nullptr) return {};
  Dwarf_Die unit = in_unit->die;
  SourceFrame frame;
  if (Dwarf_Line* line = dwarf_getsrc_die(&unit, address)) {
    frame.file = full_path(unit, dwarf_linesrc(line, nullptr, nullptr));
    dwarf_lineno(line, &frame.line);
  }

  // With -gsplit-dwarf, the functions are in a .dwo file.
  Dwarf_Die split{};
  dwarf_cu_info(unit.cu, nullptr, nullptr, nullptr, &split, nullptr, nullptr, nullptr);
  const Range* function = find(unit_of(split.addr != nullptr ? split : unit).functions, address);
  if (function == nullptr) return {frame};

  std::vector<SourceFrame> frames;
  std::vector<Dwarf_Die> chain = inline_chain(function->die, address);
  for (auto scope = chain.rbegin(); scope != chain.rend(); ++scope) {
    frame.function = qualified_name(*scope);
    frame.identity = fmt::format("{} {} {}", frame.function, frame.file, place_of(*scope));
    frames.push_back(std::exchange(frame, location_of_call(unit, *scope)));
  }
  return frames;
}

}  // namespace clleak
