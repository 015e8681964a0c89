#pragma once

#include <arrow/type_fwd.h>

namespace ladle {

// Whether so few of the array's values are distinct that a dictionary is worth its hashing.
bool repeats_often(const arrow::ArrayData& array);

}  // namespace ladle
