#pragma once

#include "catalog/definitions.h"
#include "rpc/thrift.h"

// Between our definitions and the records of hive_metastore.thrift.
namespace ladle::metastore {

namespace table_field {
inline constexpr int16_t kStorage = 7;
inline constexpr int16_t kParameters = 9;
}  // namespace table_field

namespace partition_field {
inline constexpr int16_t kValues = 1;
inline constexpr int16_t kStorage = 6;
inline constexpr int16_t kParameters = 7;
}  // namespace partition_field

HiveDatabase to_database(const thrift::Value& record);
HiveTable to_table(const thrift::Value& record);
HivePartition to_partition(const thrift::Value& record);

thrift::Value to_record(const HiveDatabase& database);
thrift::Value to_record(const HiveTable& table);
thrift::Value to_record(const TableName& table, const HivePartition& partition);

// The record of a storage descriptor, changed to say what `storage` does. Its other fields stay.
thrift::Value with_storage(thrift::Value sd, StorageDescriptor storage);

// Hive answers count(*), min and max from these without looking at the files, and Spark plans joins by them.
Properties without_statistics(Properties parameters);

}  // namespace ladle::metastore
