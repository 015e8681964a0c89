#pragma once

#include "cli/tool.h"
#include "formats/format.h"

namespace ladle {

bool uses_sqoop_types(const Invocation& invocation);

// Whether Sqoop's setting for the format, Avro or Parquet, keeps decimals as such.
bool keeps_decimals(const Invocation& invocation, const Format& format);

// A database's columns as a directory's files get them, after --sqoop-types and Sqoop's settings for decimals.
Columns file_columns(const Invocation& invocation, const Format& format, Columns columns);

}  // namespace ladle
