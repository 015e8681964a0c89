#pragma once

#include <optional>

#include "core/batch.h"
#include "core/column.h"
#include "core/time_zone.h"

namespace ladle {

// What other writers did to dates and times before storing them.
struct ForeignConventions {
  bool julian_days = false;              // Days before 1582-10-15 are counted in the Julian calendar.
  std::optional<TimeZone> shifted_from;  // Zone-less timestamps were moved from this zone to UTC.
};

// The type of ours that holds the values of any Arrow type that a Parquet or Avro file yields. Throws if there is none.
TypePtr native_type(const TypePtr& type);

ArrayPtr to_native(const ArrayPtr& array, const ForeignConventions& conventions, const ProblemReporter& reporter);

}  // namespace ladle
