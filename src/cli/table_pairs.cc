#include "cli/table_pairs.h"

#include <fnmatch.h>

#include <algorithm>

#include "core/error.h"
#include "core/log.h"
#include "core/strings.h"

namespace ladle {
namespace {

Cluster cluster_named(const Invocation& invocation, const std::string& flag) {
  const auto directory = invocation.arguments().value(flag);
  if (!directory) return invocation.cluster();
  // Opening it would make an empty embedded cluster of a mistyped name.
  if (flag == "from" && !Location::local(*directory).exists())
    fail("--from names {}, which does not exist", *directory);
  Cluster cluster({.directory = directory});
  log::info("ladle.Cluster", "--{} is the {}", flag, cluster.description());
  return cluster;
}

bool matches_any(const std::vector<std::string>& patterns, const std::string& name) {
  return std::ranges::any_of(
      patterns, [&](const std::string& pattern) { return fnmatch(to_lower(pattern).c_str(), name.c_str(), 0) == 0; });
}

}  // namespace

const FlagGroup& table_pair_flags() {
  static const FlagGroup group{
      "Between clusters",
      {
          {"from", "CLUSTER", "The source's site files or embedded cluster (default: as --cluster)"},
          {"to", "CLUSTER", "The target's"},
          {"database", "NAME", "Every table of this database, in place of --table"},
          {"include", "PATTERN,...", "Only the tables that match, as in sales_*"},
          {"exclude", "PATTERN,...", "Not those that match"},
          {"partition", "KEY=VALUE,...", "Only these partitions, of the tables that have the keys"},
          {"to-database", "NAME", "The target's database (default: the source's)"},
          {"to-table", "NAME", "The target's name, with --table"},
      }};
  return group;
}

TablePairs::TablePairs(const Invocation& invocation)
    : from_cluster_(cluster_named(invocation, "from")),
      to_cluster_(cluster_named(invocation, "to")),
      from_(from_cluster_),
      to_(to_cluster_) {
  const Arguments& arguments = invocation.arguments();
  arguments.forbid_together("table", {"database", "include", "exclude"});
  arguments.require_with("to-table", "table");
  std::vector<TableName> sources;
  if (arguments.has("table")) {
    sources.push_back(from_.table(TableName::parse(arguments.text("table"))).name);
  } else {
    if (!arguments.has("database")) fail("--table or --database is required");
    const std::string database = from_.database(arguments.text("database")).name;
    for (const std::string& table : from_.catalog().list_tables(database)) {
      if (arguments.has("include") && !matches_any(arguments.list("include"), table)) continue;
      if (!matches_any(arguments.list("exclude"), table)) sources.push_back({database, table});
    }
    if (sources.empty() && arguments.has("include")) fail("no table of {} matches --include", database);
  }
  for (const TableName& source : sources) {
    pairs_.push_back({source, TableName::parse(arguments.value("to-table").value_or(source.table),
                                               arguments.value("to-database").value_or(source.database))});
  }
  for (const auto& [key, value] : arguments.mapping("partition")) {
    const auto has_key = [&](const TableName& name) {
      return find_name(names_of(from_.table(name).partition_keys), key).has_value();
    };
    if (std::ranges::none_of(sources, has_key)) fail("--partition names {}, which is no partition key", show(key));
    partitions_.push_back({key, value});
  }
}

}  // namespace ladle
