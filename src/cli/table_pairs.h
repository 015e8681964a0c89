#pragma once

#include <optional>
#include <vector>

#include "cli/tool.h"
#include "migrate/table_server.h"
#include "warehouse/warehouse.h"

// Which tables of which clusters migrate and verify work on.
namespace ladle {

// --from, --to, --database and their kin. Each tool declares --table itself.
const FlagGroup& table_pair_flags();

class TablePairs {
 public:
  struct Pair {
    TableName source;
    TableName target;
  };

  explicit TablePairs(Invocation& invocation);

  Warehouse& from() { return from_; }
  Warehouse& to() { return to_; }
  const std::vector<Pair>& pairs() const { return pairs_; }
  const PartitionSpec& partitions() const { return partitions_; }
  // Null without --via.
  TableServer* server() { return server_ ? &*server_ : nullptr; }

 private:
  void read_partition_filter(const Arguments& arguments);

  Cluster from_cluster_;
  Cluster to_cluster_;
  Warehouse from_;
  Warehouse to_;
  std::vector<Pair> pairs_;
  PartitionSpec partitions_;
  std::optional<TableServer> server_;
};

}  // namespace ladle
