#pragma once

#include <array>
#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>

#include "core/column_view.h"

// Each function writes at most kMaxScalarText bytes at `out`, and returns the end.
namespace ladle {

inline constexpr size_t kMaxScalarText = 48;

inline constexpr auto kPowersOfTen = [] {
  std::array<UInt128, kMaxDecimalDigits + 1> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

// What a timestamp with no fraction ends in: Sqoop writes ".0", Hive and the databases nothing.
enum class WholeSeconds { bare, point_zero };

inline char* format_integer(char* out, int64_t value) { return std::to_chars(out, out + kMaxScalarText, value).ptr; }

// Java's form, with the shortest digits that give the same value back.
char* format_float(char* out, float value);
char* format_float(char* out, double value);

char* format_decimal(char* out, Int128 unscaled, int scale);
char* format_date(char* out, int64_t days);
char* format_timestamp(char* out, int64_t micros, WholeSeconds whole_seconds = WholeSeconds::bare);

// Any value that is not NULL, a string, binary or nested. An instant is shown in UTC.
inline char* format_scalar(char* out, const ColumnView& column, int64_t row,
                           WholeSeconds whole_seconds = WholeSeconds::bare) {
  switch (column.type()) {
    case arrow::Type::INT32:
      return format_integer(out, column.value<int32_t>(row));
    case arrow::Type::DECIMAL128:
      return format_decimal(out, column.value<Int128>(row), column.scale());
    case arrow::Type::DATE32:
      return format_date(out, column.value<int32_t>(row));
    case arrow::Type::TIMESTAMP:
      return format_timestamp(out, column.value<int64_t>(row), whole_seconds);
    case arrow::Type::DOUBLE:
      return format_float(out, column.value<double>(row));
    case arrow::Type::FLOAT:
      return format_float(out, column.value<float>(row));
    case arrow::Type::BOOL: {
      const bool value = column.boolean(row);
      std::memcpy(out, value ? "true" : "false", 5);
      return out + (value ? 4 : 5);
    }
    default:
      return format_integer(out, column.integer(row));
  }
}

// Two lower-case digits for each byte, with `separator` between bytes unless it is 0. Needs 3 bytes for each.
char* format_hex(char* out, std::string_view bytes, char separator = 0);

// Any value as Hive's shell prints it: NULL, plain text, and JSON for nested values.
std::string display_text(const arrow::ArrayData& array, int64_t row);

}  // namespace ladle
