#include "db/check_column.h"

#include <arrow/array/data.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <fmt/format.h>

#include <array>
#include <utility>

#include "core/conform.h"
#include "core/number_parse.h"
#include "core/strings.h"
#include "core/time_parse.h"
#include "core/value_format.h"
#include "db/sql_text.h"

namespace ladle {
namespace {

using arrow::Type;

bool holds_numbers(const Column& column) {
  if (!column.held_as_text) return arrow::is_numeric(column.type->id()) || column.type->id() == Type::DECIMAL128;
  const std::string type = to_lower(column.source_type);
  return type.empty() || (!type.ends_with(']') && (type.starts_with("num") || type.starts_with("dec")));
}

// Only such a text may go into a statement bare.
bool is_number(std::string_view text) {
  double unused = 0;
  return text.find_first_not_of("+-.0123456789eE") == std::string_view::npos && !text.empty() &&
         parse_float(text, unused) <= Parsed::rounded;
}

std::string time_text(int64_t micros, WholeSeconds whole_seconds) {
  std::array<char, kMaxScalarText> text;
  return {text.data(), format_timestamp(text.data(), micros, whole_seconds)};
}

}  // namespace

CheckColumn::CheckColumn(Connection& connection, Column column, std::string from)
    : connection_(connection),
      column_(std::move(column)),
      from_(std::move(from)),
      holds_times_(column_.type->id() == Type::TIMESTAMP || holds_dates()),
      sql_(connection.quote_name(column_.name)) {
  if (!holds_times_ && !holds_numbers(column_)) {
    fail("the check column {} is {}; it must hold numbers, dates or timestamps", column_.name, column_.type_label());
  }
  if (const std::string& zone = zone_of(*column_.type); !zone.empty()) zone_ = TimeZone::named(zone);
  if (holds_times_) sql_ = connection.sortable_time(sql_);
}

bool CheckColumn::holds_dates() const { return column_.type->id() == Type::DATE32; }

int64_t CheckColumn::step() const {
  if (holds_dates()) return kMicrosPerDay;
  const int digits = column_.fraction_digits;
  return digits < 0 || digits > 6 ? 1 : static_cast<int64_t>(kPowersOfTen[6 - digits]);
}

std::optional<CheckColumn::Value> CheckColumn::parse(std::string_view text) const {
  text = trim(text);
  if (text.size() >= 2 && text.starts_with('\'') && text.ends_with('\'')) text = text.substr(1, text.size() - 2);
  if (text == "null" || (holds_times_ && (text == "0" || text.starts_with("0000-00-00")))) return std::nullopt;
  if (!holds_times_) {
    if (!is_number(text)) fail("the last value {} is no number, as {} needs", show(text), column_.name);
    return Value{.number = std::string(text)};
  }
  const auto time = parse_date_time(text);
  if (!time || time->finer_than_micros || (time->offset_seconds && !zone_)) {
    fail("the last value {} is no time like '2024-01-31 23:59:59.5', as {} needs", show(text), column_.name);
  }
  if (time->offset_seconds) return Value{.micros = time->micros - *time->offset_seconds * kMicrosPerSecond};
  return Value{.micros = zone_ ? zone_->to_instant(time->micros).micros : time->micros};
}

std::string CheckColumn::spell(const Value& value) const {
  if (!holds_times_) return value.number;
  if (!zone_) {
    const std::string text = time_text(value.micros, WholeSeconds::point_zero);
    return holds_dates() && value.micros % kMicrosPerDay == 0 ? text.substr(0, text.find(' ')) : text;
  }
  // With its offset, an instant is the same one in the next run, whatever the zone or season.
  const int offset = zone_->offset_seconds(value.micros) / 60 * 60;
  return time_text(value.micros + offset * kMicrosPerSecond, WholeSeconds::point_zero) + format_offset(offset);
}

std::string CheckColumn::compare(std::string_view relation, const Value& value) const {
  if (!holds_times_) return compare(relation, value.number);
  if (const auto instant = zone_ ? connection_.instant_literal(value.micros) : std::nullopt)
    return compare(relation, *instant);
  std::string text = spell(value);
  if (!zone_ && !holds_dates()) text.resize(text.find('.') + 7, '0');
  return compare(relation, connection_.sortable_time(connection_.literal(column_, text)));
}

std::string CheckColumn::compare(std::string_view relation, std::string_view sql) const {
  return fmt::format("{} {} {}", sql_, relation, sql);
}

// Through the typed reader, since a server's own text may round a float, and shows an instant in its own zone.
std::optional<CheckColumn::Value> CheckColumn::highest(const std::string& condition) const {
  const std::string sql = fmt::format("SELECT MAX({}) AS highest FROM {}{}", sql_, from_, where_clause(condition));
  const Columns columns = connection_.describe_query(sql);
  Losses none;
  std::optional<Batch> found;
  const auto reader = connection_.read(sql, columns, none);
  while (auto batch = reader->next()) {
    if (batch->rows > 0) found = std::move(batch);
  }
  if (found && holds_times_ && found->columns[0]->type->id() != Type::TIMESTAMP)
    conform(*found, {{.name = column_.name, .type = wall_clock_type()}}, none);
  if (found && !found->problems.empty())
    fail("the highest value of the check column {}: {}", column_.name, found->problems[0].reason);
  if (!found || ColumnView(*found->columns[0]).is_null(0)) return std::nullopt;

  const ColumnView view(*found->columns[0]);
  if (holds_times_) return Value{.micros = view.integer(0)};
  // The server widens a float before it compares it.
  const std::string number = view.type() == Type::FLOAT ? fmt::format("{}", static_cast<double>(view.value<float>(0)))
                                                        : display_text(*found->columns[0], 0);
  if (!is_number(number)) fail("the check column {} holds {}, which is no number", column_.name, show(number));
  return Value{.number = number};
}

void CheckColumn::require_sortable(const std::string& condition) const {
  const std::string name = connection_.quote_name(column_.name);
  if (sql_ == name) return;
  const std::string strays = all_of({condition, sql_ + " NOT LIKE '____-__-__ __:__:__.%'"});
  if (const auto stray =
          connection_.execute(fmt::format("SELECT MIN({}) FROM {} WHERE {}", name, from_, strays)).scalar()) {
    fail("the check column {} holds {}; its times must be spelled like '2024-01-31 23:59:59.5' to sort rightly",
         column_.name, show(*stray));
  }
}

int64_t CheckColumn::count(const std::string& condition) const {
  return std::stoll(
      connection_.execute("SELECT COUNT(*) FROM " + from_ + where_clause(condition)).scalar().value_or("0"));
}

}  // namespace ladle
