#pragma once

#include <elfutils/libdw.h>

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "tools/cli/symbols/source_frame.hpp"

namespace clleak {

// Finds functions and lines in one file's debug information.
//
// libdw's own lookups need .debug_aranges, which Clang leaves out, and miss functions that are
// defined inside a namespace or another function.
class DwarfIndex {
 public:
  explicit DwarfIndex(Dwarf* dwarf);

  // Innermost first, one for each inlined call. Empty if the address is not described.
  std::vector<SourceFrame> frames_at(Dwarf_Addr address);

 private:
  struct Range {
    Dwarf_Addr start;
    Dwarf_Addr end;
    Dwarf_Die die;
  };
  struct Unit {
    std::vector<Range> functions;
    std::unordered_map<const void*, Dwarf_Die> scope_of;  // by the DIE's address
  };

  static void add_ranges(Dwarf_Die& die, std::vector<Range>& ranges);
  static const Range* find(const std::vector<Range>& ranges, Dwarf_Addr address);
  Unit& unit_of(Dwarf_Die die);
  std::string qualified_name(Dwarf_Die function);
  std::string place_of(Dwarf_Die function);

  std::vector<Range> unit_ranges_;
  std::map<const Dwarf_CU*, Unit> units_;
};

}  // namespace clleak
