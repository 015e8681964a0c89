// The tables and partitions in a dump's _metadata. No partition may lead out of its table's directory.
#include <nlohmann/json.hpp>

#include "catalog/metastore/objects.h"
#include "catalog/metastore/thrift_json.h"
#include "catalog/partition_name.h"
#include "catalog/table_format.h"
#include "fuzzer.h"

namespace ladle {

void fuzz(FuzzedDataProvider& input) {
  thrift::Value record;
  try {
    record = thrift::record_from_json(input.ConsumeRemainingBytesAsString());
  } catch (const nlohmann::json::exception&) {
    return;  // The reader of dumps reports these.
  }
  const HiveTable table = metastore::to_table(record);
  const HivePartition partition = metastore::to_partition(record);
  if (!partition.values.empty()) {
    const std::string name = partition_name(std::vector(partition.values.size(), FieldSchema{"k"}), partition.values);
    require(parse_partition_name(name).size() == partition.values.size(), "each value stays in its own directory");
  }
  attempt([&] { return table_columns(table); });
  attempt([&] { return format_of(table.storage, table.parameters); });
  metastore::to_record(table);
}

}  // namespace ladle
