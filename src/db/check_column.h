#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/time_zone.h"
#include "db/connection.h"

namespace ladle {

// The column of an incremental import that tells new rows from old ones, and how its values are read and spelled.
class CheckColumn {
 public:
  struct Value {
    std::string number;  // Or else, if this is empty, a time.
    int64_t micros = 0;
  };

  // Throws unless the column holds numbers, dates or timestamps. `from` is its table, or its query with an alias.
  CheckColumn(Connection& connection, Column column, std::string from);

  const Column& column() const { return column_; }
  bool holds_times() const { return holds_times_; }
  bool holds_dates() const;
  // The least that two of its times differ by, in microseconds.
  int64_t step() const;

  // Of --last-value. Nothing for those that scripts pass to mean "from the start".
  std::optional<Value> parse(std::string_view text) const;
  std::string spell(const Value& value) const;

  // SQL such as `"id" > 7`.
  std::string compare(std::string_view relation, const Value& value) const;
  std::string compare(std::string_view relation, std::string_view sql) const;
  std::string is_null() const { return sql_ + " IS NULL"; }
  // A statement that reads the tables behind the column.
  std::string scan_sql() const { return "SELECT " + sql_ + " AS checked FROM " + from_; }

  // These ask the database. Where it keeps times as text, the first throws if one would sort wrongly.
  void require_sortable(const std::string& condition) const;
  // Nothing if no such row has a value.
  std::optional<Value> highest(const std::string& condition) const;
  int64_t count(const std::string& condition) const;

 private:
  Connection& connection_;
  Column column_;
  std::string from_;
  bool holds_times_;
  std::optional<TimeZone> zone_;  // Of instants.
  std::string sql_;
};

}  // namespace ladle
