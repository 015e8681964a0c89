#pragma once

#include <parquet/type_fwd.h>

#include <memory>
#include <string>

#include "formats/foreign_types.h"

namespace arrow {
class KeyValueMetadata;
}

// What a Parquet file's footer tells of the calendars and zones of its writer.
namespace ladle {

struct ParquetConventions {
  ForeignConventions annotated;  // Of dates, and of timestamps in 64 bits.
  ForeignConventions int96;
  bool is_sparks = false;    // Then an INT96 is an instant, wherever Hive's rules do not apply.
  std::string unknown_zone;  // Named by Hive, and needed to read an INT96.
};

ParquetConventions conventions_of(const parquet::FileMetaData& metadata);

// For the footer of a file of ours. `has_julian_times`: an INT96 in it lies before 1582-10-15.
std::shared_ptr<arrow::KeyValueMetadata> own_conventions(bool has_julian_times);

}  // namespace ladle
