#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/calendar.h"

namespace ladle {

struct DateTimeText {
  int64_t micros = 0;                 // The wall-clock time.
  bool finer_than_micros = false;     // Digits were dropped.
  std::optional<int> offset_seconds;  // If the text names its zone.
};

// A date that starts with a four-digit year (2020-01-02, 2020/1/2, 2020.01.02, 20200102, 2020年1月2日) or names its
// month (2 Jan 2020, 02-JAN-2020, January 2, 2020). A time, and then Z or an offset, may follow.
std::optional<DateTimeText> parse_date_time(std::string_view text);

// The common case, inline: exactly yyyy-mm-dd.
[[gnu::always_inline]] inline std::optional<int32_t> parse_iso_date(std::string_view text) {
  if (text.size() != 10 || text[4] != '-' || text[7] != '-') return std::nullopt;
  bool all_digits = true;
  const auto digit = [&](size_t index) {
    const unsigned value = static_cast<uint8_t>(text[index] - '0');
    all_digits &= value < 10;
    return value;
  };
  const unsigned year = digit(0) * 1000 + digit(1) * 100 + digit(2) * 10 + digit(3);
  const unsigned month = digit(5) * 10 + digit(6);
  const unsigned day = digit(8) * 10 + digit(9);
  return all_digits ? day_number(static_cast<int>(year), month, day) : std::nullopt;
}

}  // namespace ladle
