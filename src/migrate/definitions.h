#pragma once

#include "catalog/definitions.h"

namespace ladle {

// A table's definition under another name, without what is its own cluster's: location, owner, times and statistics.
HiveTable portable_definition(const HiveTable& source, TableName name);

// Whether files of the one are rightly read as the other's. Comments and other properties may differ.
bool have_same_layout(const HiveTable& a, const HiveTable& b);

}  // namespace ladle
