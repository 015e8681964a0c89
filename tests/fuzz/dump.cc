// A dump's _metadata. Each partition must lie in a directory of its own, inside the dump.
#include "catalog/partition_name.h"
#include "catalog/table_format.h"
#include "fuzzer.h"
#include "migrate/dump_metadata.h"

namespace ladle {

void fuzz(FuzzedDataProvider& input) {
  const Dump dump = Dump::from_json(input.ConsumeRemainingBytesAsString());
  const Location root = Location::local("/dump");
  for (const HivePartition& partition : dump.partitions) {
    const auto directory = attempt([&] { return dump.directory_of(root, partition); });
    require(directory && directory->path().starts_with("/dump/"), "a partition lies in the dump");
    require(partition.values.empty() || parse_partition_name(directory->path().substr(6)) == partition.values,
            "a directory's name gives its values back");
  }
  attempt([&] { return table_columns(dump.table); });
  attempt([&] { return format_of(dump.table.storage, dump.table.parameters); });
  require(Dump::from_json(dump.to_json()).partitions.size() == dump.partitions.size(), "a dump reads back");
}

}  // namespace ladle
