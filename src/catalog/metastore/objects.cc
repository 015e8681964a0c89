#include "catalog/metastore/objects.h"

#include <algorithm>
#include <array>
#include <utility>

#include "catalog/plain_csv.h"

namespace ladle::metastore {
namespace {

using thrift::i32;
using thrift::properties;
using thrift::record;
using thrift::string;
using thrift::Type;
using thrift::Value;

std::vector<FieldSchema> to_fields(const Value& list) {
  std::vector<FieldSchema> fields;
  fields.reserve(list.items.size());
  for (const Value& field : list.items) fields.push_back({field[1].text, field[2].text, field[3].text});
  return fields;
}

Value to_list(const std::vector<FieldSchema>& fields) {
  Value list = thrift::list(Type::record, {});
  for (const FieldSchema& field : fields) {
    Value& added = list.items.emplace_back(record({{1, string(field.name)}, {2, string(field.type)}}));
    if (!field.comment.empty()) added.set(3, string(field.comment));
  }
  return list;
}

StorageDescriptor to_storage(const Value& sd) {
  StorageDescriptor storage = {.columns = to_fields(sd[1]),
                               .location = sd[2].text,
                               .input_format = sd[3].text,
                               .output_format = sd[4].text,
                               .serde = sd[7][2].text,
                               .serde_parameters = sd[7][3].to_properties(),
                               .bucket_count = static_cast<int32_t>(sd[6].number),
                               .bucket_columns = sd[8].to_strings()};
  for (const Value& order : sd[9].items) storage.sort_columns.push_back({order[1].text, order[2].number == 1});
  return as_ladle_sees_it(std::move(storage));
}

// The server reads several of these maps and lists without checking that they are there.
Value new_storage(const StorageDescriptor& storage) {
  const Value no_skew = record({{1, thrift::strings({})},
                                {2, thrift::list(Type::list, {})},
                                {3, {.type = Type::map, .item_type = Type::list, .mapped_type = Type::string}}});
  return with_storage(
      record({{5, thrift::boolean(false)}, {10, properties({})}, {11, no_skew}, {12, thrift::boolean(false)}}),
      storage);
}

}  // namespace

HiveDatabase to_database(const Value& record) {
  return {record[1].text, record[2].text, record[3].text, record[4].to_properties(), record[6].text};
}

HiveTable to_table(const Value& record) {
  return {.name = {record[2].text, record[1].text},
          .type = record[12].text,
          .storage = to_storage(record[table_field::kStorage]),
          .partition_keys = to_fields(record[8]),
          .parameters = record[table_field::kParameters].to_properties(),
          .owner = record[3].text,
          .created_seconds = record[4].number,
          .view_text = record[10].text};
}

HivePartition to_partition(const Value& record) {
  return {.values = record[partition_field::kValues].to_strings(),
          .storage = to_storage(record[partition_field::kStorage]),
          .parameters = record[partition_field::kParameters].to_properties(),
          .created_seconds = record[4].number};
}

Value to_record(const HiveDatabase& database) {
  constexpr int kOwnedByUser = 1;
  Value result = record({{1, string(database.name)},
                         {3, string(database.location)},
                         {4, properties(database.parameters)},
                         {6, string(database.owner)},
                         {7, i32(kOwnedByUser)}});
  if (!database.comment.empty()) result.set(2, string(database.comment));
  return result;
}

Value to_record(const HiveTable& table) {
  return record({{1, string(table.name.table)},
                 {2, string(table.name.database)},
                 {3, string(table.owner)},
                 {4, i32(0)},
                 {5, i32(0)},
                 {6, i32(0)},
                 {table_field::kStorage, new_storage(table.storage)},
                 {8, to_list(table.partition_keys)},
                 {table_field::kParameters, properties(without_statistics(table.parameters))},
                 {12, string(table.type)}});
}

Value to_record(const TableName& table, const HivePartition& partition) {
  return record({{partition_field::kValues, thrift::strings(partition.values)},
                 {2, string(table.database)},
                 {3, string(table.table)},
                 {4, i32(0)},
                 {5, i32(0)},
                 {partition_field::kStorage, new_storage(partition.storage)},
                 {partition_field::kParameters, properties(without_statistics(partition.parameters))}});
}

Value with_storage(Value sd, StorageDescriptor storage) {
  storage = as_others_see_it(std::move(storage));
  Value serde = sd[7];
  serde.set(2, string(storage.serde));
  serde.set(3, properties(storage.serde_parameters));
  Value orders = thrift::list(Type::record, {});
  for (const SortColumn& column : storage.sort_columns) {
    orders.items.push_back(record({{1, string(column.name)}, {2, i32(column.ascending ? 1 : 0)}}));
  }
  sd.set(1, to_list(storage.columns));
  sd.set(2, string(storage.location));
  sd.set(3, string(storage.input_format));
  sd.set(4, string(storage.output_format));
  sd.set(6, i32(storage.bucket_count));
  sd.set(7, std::move(serde));
  sd.set(8, thrift::strings(storage.bucket_columns));
  sd.set(9, std::move(orders));
  return sd;
}

Properties without_statistics(Properties parameters) {
  constexpr std::array<std::string_view, 6> kNames = {
      "COLUMN_STATS_ACCURATE", "numRows", "rawDataSize", "numFiles", "totalSize", "numFilesErasureCoded"};
  std::erase_if(parameters, [&](const auto& entry) {
    return std::ranges::count(kNames, entry.first) > 0 || entry.first.starts_with("spark.sql.statistics.");
  });
  return parameters;
}

}  // namespace ladle::metastore
