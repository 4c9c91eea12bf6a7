#include "tools/manual/json_tables.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "tools/cli/read/json_fields.hpp"
#include "tools/manual/markdown.hpp"

namespace clleak {
namespace {

using markdown::code;
using markdown::row;

// Each type that has a section, and its title. A field of any other class does not compile.
// clang-format off
#define CLLEAK_SECTIONS(SECTION) \
  SECTION(Report, "Report") \
  SECTION(Finding, "Finding") \
  SECTION(Related, "Related stack") \
  SECTION(Role, "Role") \
  SECTION(Figures, "Figures") \
  SECTION(Frame, "Frame") \
  SECTION(Object, "Object type") \
  SECTION(ObjectTotal, "Total") \
  SECTION(KeptAliveNode, "Held objects") \
  SECTION(Process, "Process") \
  SECTION(Peak, "Peak") \
  SECTION(ObjectsFrom, "Objects of a path") \
  SECTION(LastUse, "Last use") \
  SECTION(HeapUse, "Heap") \
  SECTION(MemoryOwners, "Owners") \
  SECTION(State, "State") \
  SECTION(Gain, "Change") \
  SECTION(History, "History") \
  SECTION(History::Objects, "History of a type") \
  SECTION(History::Queue, "History of a queue") \
  SECTION(History::Path, "History of a path") \
  SECTION(OwnersOverTime, "History of the owners") \
  SECTION(History::Failure, "Failure") \
  SECTION(RuleUse, "Rule") \
  SECTION(BaselineUse, "Baseline") \
  SECTION(Part, "Part") \
  SECTION(Creations, "Creations") \
  SECTION(KeptAlive, "Held objects of a part") \
  SECTION(StoredWords, "Stored words")
// clang-format on

std::string link_to(std::string title) {
  std::ranges::transform(title, title.begin(), [](unsigned char letter) {
    return static_cast<char>(std::tolower(letter));
  });
  std::string anchor = title;
  std::ranges::replace(anchor, ' ', '-');
  return fmt::format("[{}](#{})", title, anchor);
}

template <HasNames Enum>
std::string values_of() {
  std::vector<std::string> values;
  for (const std::string_view name : enum_names<Enum>) {
    if (name != "none") values.push_back(code(name));  // that is never written
  }
  return fmt::format("{}", fmt::join(values, ", "));
}

// These take a null pointer, only so that its type chooses among them.
#define CLLEAK_TYPE_OF_SECTION(Type, title) \
  [[maybe_unused]] std::string type_of(const Type* /*value*/) { return link_to(title); }
CLLEAK_SECTIONS(CLLEAK_TYPE_OF_SECTION)

std::string type_of(const std::string* /*value*/) { return "string"; }
std::string type_of(const bool* /*value*/) { return "boolean"; }
std::string type_of(const std::integral auto* /*value*/) { return "number"; }
std::string type_of(const Interval* /*value*/) { return "two numbers"; }
std::string type_of(const Detail* /*value*/) { return "row"; }
std::string type_of(const Kind* /*value*/) { return "string"; }
template <HasNames Enum>
std::string type_of(const Enum* /*value*/) {
  return values_of<Enum>();
}
template <class Enum>
std::string type_of(const OpenEnum<Enum>* /*value*/) {
  return type_of(static_cast<const Enum*>(nullptr));
}
template <class Value>
std::string type_of(const std::vector<Value>* /*value*/) {
  return "array of " + type_of(static_cast<const Value*>(nullptr));
}
template <class Value>
std::string type_of(const std::optional<Value>* /*value*/) {
  return type_of(static_cast<const Value*>(nullptr));
}

template <class Type>
std::string fields_of() {
  std::string text;
  for_each_field<Type>([&]<class Owner, class Value>(const Field<Owner, Value>& field) {
    if constexpr (HasFields<Value>) {
      if (field.presence == Presence::flat) return void(text += fields_of<Value>());
    }
    text += row({code(field.key) + (field.presence == Presence::if_set ? " ?" : ""),
                 type_of(static_cast<const Value*>(nullptr)), field.meaning});
  });
  return text;
}

std::string table_of_fields(const std::string& rows) {
  return markdown::head({"Field", "Type", "Meaning"}) + rows;
}

template <class Type>
std::string body_of() {
  return table_of_fields(fields_of<Type>());
}

// The next four have fields that the writer works out, and that are no members.
template <>
std::string body_of<Report>() {
  return table_of_fields(
      row({"`format`", "number", std::to_string(report_format)}) +
      row({"`complete`", "boolean", "`gaps` is empty"}) + fields_of<Report>() +
      row({"`leaks` ?", values_of<Leaks>(), "as `--leaks` was; absent if merged reports differ"}));
}

template <>
std::string body_of<Finding>() {
  return table_of_fields(
      fields_of<Evidence>() + fields_of<Finding>() +
      row({"`error` ?", "string",
           "for a failed call, the commonest code's name, `error N` for a vendor's own, or `NULL` "
           "if the call has no code"}) +
      row({"`parts`", "array of " + link_to("Part"),
           "what it is the sum of: the worst first, then a failure that leads, then the largest"}) +
      fields_of<Explanation>());
}

template <>
std::string body_of<Frame>() {
  return table_of_fields(fields_of<Frame>() +
                         row({"`offset`", "string",
                              "hexadecimal, inside the call instruction, as "
                              "`addr2line` takes it; 0 for Python and Java, and an "
                              "address for generated code"}));
}

template <>
std::string body_of<Part>() {
  return table_of_fields(
      row({"those of a finding", "",
           "from `severity` to `related`, where they differ from the finding's; `null` means none; "
           "stacks are whole, whatever `num_callers` is"}) +
      fields_of<Part>());
}

template <>
std::string body_of<Object>() {
  return values_of<ObjectType>() + '\n';
}

template <>
std::string body_of<Role>() {
  std::string text = markdown::head({"Role", "Stacks"});
#define CLLEAK_ROLE_ROW(id, name, meaning) text += row({code(name), meaning});
  CLLEAK_ROLES(CLLEAK_ROLE_ROW)
  return text;
}

template <>
std::string body_of<Figures>() {
  std::string text = markdown::head({"Figure", "In", "Value"});
  for (const auto& count : accepted_counts) text += row({code(count.key), "any", count.meaning});
#define CLLEAK_FIGURE_ROW(id, rule, kinds, meaning) text += row({code(#id), kinds, meaning});
  CLLEAK_FIGURES(CLLEAK_FIGURE_ROW)
  return text;
}

}  // namespace

std::string json_tables() {
  std::string text;
#define CLLEAK_WRITE_SECTION(Type, title) \
  text += fmt::format("\n## {}\n\n{}", title, body_of<Type>());
  CLLEAK_SECTIONS(CLLEAK_WRITE_SECTION)
  return text.substr(1);
}

}  // namespace clleak
