#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/column_view.h"

namespace ladle {

// Deals row numbers into rounds, of which the n-th holds the n-th row of each key. Applied in order, the last row of a
// key wins, as it would row by row. Keys that a server might take as equal, such as 'e' and 'É', count as one.
std::vector<std::vector<int32_t>> rounds_of_distinct_keys(std::span<const ColumnView> columns,
                                                          const std::vector<size_t>& key, int64_t rows);

}  // namespace ladle
