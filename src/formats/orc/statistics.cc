#include "formats/orc/statistics.h"

#include <arrow/type.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <orc/Vector.hh>

#include "core/calendar.h"

namespace ladle::orc_writing {
namespace {

using arrow::Type;

std::string decimal_text(Int128 value, const arrow::DataType& type) {
  const orc::Int128 unscaled(static_cast<int64_t>(value >> 64), static_cast<uint64_t>(value));
  return orc::Decimal(unscaled, static_cast<const arrow::DecimalType&>(type).scale())
      .toString(/*trimTrailingZeros=*/true);
}

}  // namespace

void Statistics::add_bounds(Int128 low, Int128 high) {
  least = std::min(least, low);
  greatest = std::max(greatest, high);
}

// To SQL engines NaN is the greatest value. The sum shows them that there is one.
void Statistics::add_real(double value) {
  least_real = std::min(least_real, value);
  greatest_real = std::isnan(value) ? std::numeric_limits<double>::infinity() : std::max(greatest_real, value);
  real_sum += value;
}

void Statistics::add_text_bounds(std::string_view low, std::string_view high) {
  if (!least_text || low < *least_text) least_text = low;
  if (high > greatest_text) greatest_text = high;
}

void Statistics::add(const Statistics& other) {
  count += other.count;
  has_null |= other.has_null;
  add_bounds(other.least, other.greatest);
  sum += other.sum;
  least_real = std::min(least_real, other.least_real);
  greatest_real = std::max(greatest_real, other.greatest_real);
  real_sum += other.real_sum;
  if (other.least_text) add_text_bounds(*other.least_text, other.greatest_text);
}

// ColumnStatistics has a field for each family of types.
ProtoMessage Statistics::to_message(const arrow::DataType& type) const {
  const auto low = static_cast<int64_t>(least);
  const auto high = static_cast<int64_t>(greatest);
  const auto total = static_cast<int64_t>(sum);
  const bool has_bounds = count > 0;
  ProtoMessage message = ProtoMessage().number(1, count).number(10, has_null ? 1 : 0);
  ProtoMessage own;
  switch (type.id()) {
    case Type::STRUCT:
      return message;
    case Type::FLOAT:
    case Type::DOUBLE:
      // Java tells the two zeros apart.
      if (has_bounds)
        own.real(1, least_real == 0 ? -0.0 : least_real).real(2, greatest_real == 0 ? 0.0 : greatest_real);
      return message.message(3, own.real(3, real_sum));
    case Type::STRING:
      if (least_text) own.text(1, *least_text).text(2, greatest_text);
      return message.message(4, own.signed_number(3, total));
    case Type::BOOL:
      return message.message(5, own.numbers(1, std::array{static_cast<uint64_t>(total)}));
    case Type::DECIMAL128:
      if (has_bounds) own.text(1, decimal_text(least, type)).text(2, decimal_text(greatest, type));
      return message.message(6, own);
    case Type::DATE32:
      if (has_bounds) own.signed_number(1, low).signed_number(2, high);
      return message.message(7, own);
    case Type::BINARY:
      return message.message(8, own.signed_number(1, total));
    case Type::TIMESTAMP:
      // With no nanoseconds, the bounds take in their whole milliseconds. Spark looks for a time by that alone.
      if (has_bounds) own.signed_number(3, floor_divide(low, 1000)).signed_number(4, floor_divide(high, 1000));
      return message.message(9, own);
    case Type::LIST:
    case Type::MAP:
      if (has_bounds) own.number(1, low).number(2, high);
      return message.message(12, own.number(3, total));
    default:
      if (has_bounds) own.signed_number(1, low).signed_number(2, high);
      if (total == sum) own.signed_number(3, total);
      return message.message(2, own);
  }
}

}  // namespace ladle::orc_writing
