#pragma once

#include <optional>
#include <string>

#include "warehouse/warehouse.h"

// Hive's EXPORT TABLE and IMPORT TABLE. A dump is a directory with _metadata, and the files in data/ or in a
// directory for each partition.
namespace ladle {

// `directory` must be missing or empty.
void export_dump(Warehouse& warehouse, const TableName& name, const PartitionSpec& spec, const Location& directory);

struct DumpImport {
  Location directory;
  std::string database;  // For a table that keeps the dump's name.
  std::optional<TableName> name;
  PartitionSpec partitions;
  bool is_external = false;
  std::string location;  // As the user wrote it. An external table without one stays in the dump.
};

// Into a new table, or one of the same layout in which the dump's partitions, or all rows, are missing.
void import_dump(Warehouse& warehouse, const DumpImport& request);

}  // namespace ladle
