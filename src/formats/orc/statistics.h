#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "core/column_view.h"
#include "formats/orc/protobuf.h"

namespace ladle::orc_writing {

// Of a column in a row group, a stripe or a file. Readers skip rows by these, so a bound must never be too tight.
struct Statistics {
  int64_t count = 0;  // Of the values that are not NULL.
  bool has_null = false;

  // Of whole numbers, dates, microseconds, unscaled decimals, booleans and lengths. Decimals and times have no sum.
  Int128 least = std::numeric_limits<Int128>::max();
  Int128 greatest = std::numeric_limits<Int128>::min();
  Int128 sum = 0;

  double least_real = std::numeric_limits<double>::infinity();
  double greatest_real = -std::numeric_limits<double>::infinity();
  double real_sum = 0;

  std::optional<std::string> least_text;
  std::string greatest_text;

  void add_bounds(Int128 low, Int128 high);
  void add_real(double value);
  void add_text_bounds(std::string_view low, std::string_view high);
  void add(const Statistics& other);

  ProtoMessage to_message(const arrow::DataType& type) const;
};

}  // namespace ladle::orc_writing
