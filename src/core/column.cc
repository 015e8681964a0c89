#include "core/column.h"

#include <arrow/type.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "core/error.h"
#include "core/strings.h"
#include "core/type_names.h"

namespace ladle {

TypePtr wall_clock_type() { return arrow::timestamp(arrow::TimeUnit::MICRO); }

TypePtr instant_type(const std::string& zone) { return arrow::timestamp(arrow::TimeUnit::MICRO, zone); }

const std::string& zone_of(const arrow::DataType& type) {
  static const std::string none;
  return type.id() == arrow::Type::TIMESTAMP ? static_cast<const arrow::TimestampType&>(type).timezone() : none;
}

bool Column::is_text() const { return type->id() == arrow::Type::STRING && !held_as_text; }

std::string Column::type_label() const { return source_type.empty() ? type_name(*type) : source_type; }

std::vector<std::string> names_of(const Columns& columns) {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const Column& column : columns) names.push_back(column.name);
  return names;
}

std::optional<size_t> find_name(std::span<const std::string> names, std::string_view name) {
  auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    found = std::ranges::find_if(names, [&](const std::string& other) { return equals_ignoring_case(other, name); });
  }
  return found == names.end() ? std::nullopt : std::optional<size_t>(found - names.begin());
}

size_t column_index(const Columns& columns, std::string_view name, std::string_view flag) {
  const std::vector<std::string> names = names_of(columns);
  if (const auto index = find_name(names, name)) return *index;
  const std::string suggestion = did_you_mean(name, names);
  fail("{} names the unknown column {}{}", flag, show(name),
       suggestion.empty() ? "; the columns are " + join(names, ", ") : suggestion);
}

std::optional<std::vector<size_t>> match_columns(std::span<const std::string> source,
                                                 std::span<const std::string> target) {
  std::vector<size_t> by_name;
  std::vector<size_t> by_position;
  bool names_contradict_positions = false;
  // As `find_name`, but in time that grows no faster than the columns.
  std::unordered_map<std::string, size_t> exact;
  std::unordered_map<std::string, size_t> in_any_case;
  for (size_t i = 0; i < target.size(); ++i) {
    exact.try_emplace(target[i], i);
    in_any_case.try_emplace(to_lower(target[i]), i);
  }
  const auto find = [&](const std::string& name) -> std::optional<size_t> {
    if (const auto found = exact.find(name); found != exact.end()) return found->second;
    const auto found = in_any_case.find(to_lower(name));
    return found == in_any_case.end() ? std::nullopt : std::optional(found->second);
  };
  for (size_t i = 0; i < source.size(); ++i) {
    by_position.push_back(i);
    if (const auto index = find(source[i])) {
      by_name.push_back(*index);
      names_contradict_positions |= *index != i;
    }
  }
  if (std::set(by_name.begin(), by_name.end()).size() == source.size()) return by_name;
  if (source.size() == target.size() && !names_contradict_positions) return by_position;
  return std::nullopt;
}

}  // namespace ladle
