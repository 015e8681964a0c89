#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "db/read_plan.h"

namespace ladle {

struct IncrementRequest {
  enum class Mode : uint8_t {
    append,        // Takes the values above the watermark.
    lastmodified,  // Takes those from the watermark on, up to the database's clock.
  };

  Mode mode = Mode::append;
  std::string check_column;
  std::optional<std::string> last_value;   // The watermark.
  std::optional<std::string> saved_value;  // A saved job's, if `last_value` overrides it.
  bool merges = false;                     // So a row may be read twice.
  std::string overlap;
  std::chrono::seconds patience{};  // With open writers.
  std::optional<std::string> time_zone;
};

// The rows that one run takes.
struct Increment {
  Selection selection;
  bool has_rows = true;
  // Set if the watermark advances: no row that is still to be committed can then lie below it.
  std::optional<std::string> next_value;
  bool is_held = false;   // Open writers kept it from advancing.
  int64_t null_rows = 0;  // Left out, having no check value.
};

// Call it before the rows' snapshot is taken.
Increment plan_increment(Connection& connection, const Selection& selection, const IncrementRequest& request);

}  // namespace ladle
