// Reads and writes, as JSON, each type that has a list of its fields.
#pragma once

#include <nlohmann/json.hpp>

#include <optional>
#include <stdexcept>
#include <string>
#include <tuple>
#include <type_traits>

#include "tools/cli/model/open_enum.hpp"

namespace clleak {

using Json = nlohmann::ordered_json;

enum class Presence {
  required,  // a report without it is refused
  always,    // always written, but a saved report may lack it
  if_set,    // left out when it has nothing to say
  flat,      // it has no key, and its own fields stand among its owner's
};

template <class Owner, class Value>
struct Field {
  Presence presence;
  const char* key;
  Value Owner::*member;
  const char* meaning;  // for the manual
};
template <class Owner, class Value>
Field(Presence, const char*, Value Owner::*, const char*) -> Field<Owner, Value>;

// A type specialises this with a tuple of Field.
template <class Type>
inline constexpr auto json_fields = nullptr;

template <class Type>
concept HasFields = !std::is_null_pointer_v<decltype(json_fields<Type>)>;
template <class Type>
concept HasNames = !std::is_null_pointer_v<decltype(enum_names<Type>)>;

template <class Type, class Visit>
void for_each_field(Visit visit) {
  std::apply([&](const auto&... field) { (visit(field), ...); }, json_fields<Type>);
}

template <class Value>
Json value_to_json(const Value& value) {
  return value;
}
template <class Value>
Json value_to_json(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

template <class Value>
void value_from_json(const Json& json, Value& value) {
  json.get_to(value);
}
template <class Value>
void value_from_json(const Json& json, std::optional<Value>& value) {
  json.is_null() ? value.reset() : void(json.get_to(value.emplace()));
}

template <class Value>
void read_if_present(const Json& json, const char* key, Value& value) {
  if (json.contains(key)) value_from_json(json.at(key), value);
}

// It adds to what `json` has.
template <class Type>
void write_fields(Json& json, const Type& owner) {
  for_each_field<Type>([&](const auto& field) {
    const auto& value = owner.*field.member;
    if (field.presence == Presence::flat) {
      json.update(value_to_json(value));
    } else if (field.presence != Presence::if_set || value != std::decay_t<decltype(value)>{}) {
      json[field.key] = value_to_json(value);
    }
  });
}

template <class Type>
void read_fields(const Json& json, Type& owner) {
  for_each_field<Type>([&](const auto& field) {
    if (field.presence == Presence::flat) {
      value_from_json(json, owner.*field.member);
    } else if (field.presence == Presence::required || json.contains(field.key)) {
      value_from_json(json.at(field.key), owner.*field.member);
    }
  });
}

// nlohmann-json finds the rest by their names and their namespace.

template <HasFields Type>
void to_json(Json& json, const Type& owner) {
  write_fields(json, owner);
}
template <HasFields Type>
void from_json(const Json& json, Type& owner) {
  read_fields(json, owner);
}

template <class Enum>
void to_json(Json& json, const OpenEnum<Enum>& value) {
  json = value.name();
}
template <class Enum>
void from_json(const Json& json, OpenEnum<Enum>& value) {
  value = OpenEnum<Enum>::named(json.get<std::string>());
}

template <HasNames Enum>
void to_json(Json& json, Enum value) {
  json = name_of(value);
}
template <HasNames Enum>
void from_json(const Json& json, Enum& value) {
  const std::optional<Enum> known = value_named<Enum>(json.get<std::string>());
  if (!known) throw std::runtime_error("unknown value '" + json.get<std::string>() + "'");
  value = *known;
}

}  // namespace clleak
