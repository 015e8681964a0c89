#pragma once

#include <optional>

#include "core/batch.h"
#include "core/column.h"
#include "core/time_zone.h"

namespace ladle {

// What other writers did to dates and times before storing them.
struct ForeignConventions {
  // Days before 1582-10-15 are counted in the Julian calendar.
  bool julian_dates = false;
  bool julian_times = false;
  // Zone-less timestamps were moved from this zone to UTC.
  std::optional<TimeZone> shifted_from;
  // Times were moved from this zone to UTC by java.util, which before 1900 knows only the zone's standard offset of
  // today, and is Julian before 1582.
  std::optional<TimeZone> legacy_zone;

  bool changes_times(bool are_instants) const {
    return julian_times || (are_instants ? legacy_zone : shifted_from).has_value();
  }
  // The time that the writer meant.
  int64_t restore(int64_t micros, bool is_instant) const;
};

// The type of ours that holds the values of any Arrow type that a Parquet or Avro file yields. Throws if there is none.
TypePtr native_type(const TypePtr& type);

ArrayPtr to_native(const ArrayPtr& array, const ForeignConventions& conventions, const ProblemReporter& reporter);

}  // namespace ladle
