#include "migrate/definitions.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "catalog/metastore/objects.h"
#include "catalog/table_format.h"

namespace ladle {
namespace {

bool same_names_and_types(std::span<const FieldSchema> a, std::span<const FieldSchema> b) {
  return std::ranges::equal(
      a, b, [](const FieldSchema& x, const FieldSchema& y) { return x.name == y.name && x.type == y.type; });
}

}  // namespace

HiveTable portable_definition(const HiveTable& source, TableName name) {
  HiveTable table{.name = std::move(name),
                  .storage = source.storage,
                  .partition_keys = source.partition_keys,
                  .parameters = metastore::without_statistics(source.parameters)};
  for (const char* key : {"EXTERNAL", "external.table.purge", "TRANSLATED_TO_EXTERNAL", "transient_lastDdlTime",
                          "last_modified_by", "last_modified_time"}) {
    table.parameters.erase(key);
  }
  if (source.is_external()) table.make_external();
  table.storage.location.clear();
  table.storage.serde_parameters.erase("path");
  return table;
}

bool have_same_layout(const HiveTable& a, const HiveTable& b) {
  const FormatSpec first = format_of(a.storage, a.parameters);
  const FormatSpec second = format_of(b.storage, b.parameters);
  const auto buckets_of = [](const HiveTable& table) {
    const std::string version = property(table.parameters, "bucketing_version").value_or("1");
    return table.is_bucketed() ? std::tuple(table.storage.bucket_count, table.storage.bucket_columns, version)
                               : std::tuple<int32_t, std::vector<std::string>, std::string>();
  };
  return same_names_and_types(a.storage.columns, b.storage.columns) &&
         same_names_and_types(a.partition_keys, b.partition_keys) && first.format == second.format &&
         first.dialect == second.dialect && is_open_csv(a.storage) == is_open_csv(b.storage) &&
         buckets_of(a) == buckets_of(b);
}

}  // namespace ladle
