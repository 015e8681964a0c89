#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "catalog/definitions.h"
#include "storage/location.h"

namespace ladle {

// What a dump's _metadata says.
struct Dump {
  // Each file's size and checksum, by its path in the dump.
  using Inventory = std::map<std::string, std::pair<int64_t, std::string>>;

  HiveTable table;
  std::vector<HivePartition> partitions;  // An unpartitioned table has one, with no values.
  std::optional<Inventory> inventory;     // Only in our own dumps. Hive passes over it.

  // Names decide where files lie, so a location in the metadata leads nowhere.
  Location directory_of(const Location& root, const HivePartition& partition) const;

  std::string to_json() const;
  static Dump from_json(std::string_view text);
};

}  // namespace ladle
