#pragma once

#include <cstdint>
#include <span>

#include "core/batch.h"

namespace ladle {

// Folds each value's hash into its row's, in which the order of the columns counts. Returns the sum of the values'
// hashes. Equal values of one type hash alike; NULL is a value of its own, as is any NaN.
uint64_t hash_column(const arrow::ArrayData& array, std::span<uint64_t> row_hashes);

// What a set of rows adds up to, in any order. A sum, unlike XOR, tells a doubled row from a missing one.
struct Tally {
  int64_t rows = 0;
  uint64_t sum = 0;

  void add(uint64_t hash) { *this += {1, hash}; }
  Tally& operator+=(const Tally& other) {
    rows += other.rows;
    sum += other.sum;
    return *this;
  }
  bool operator==(const Tally&) const = default;
};

}  // namespace ladle
