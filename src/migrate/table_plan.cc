#include "migrate/table_plan.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/error.h"
#include "core/parallel.h"
#include "migrate/definitions.h"
#include "storage/copy.h"
#include "warehouse/table_rules.h"

namespace ladle {
namespace {

using Creation = TableOutput::Creation;

constexpr std::string_view kSourceProperty = "ladle.migrated.from";

bool describes_files(std::string_view key) {
  return key.starts_with("serialization.") || key.starts_with("skip.") || key.starts_with("orc.") ||
         key.starts_with("parquet.") || key.ends_with(".delim") || key.ends_with("Char") ||
         key.starts_with("spark.sql.sources.");
}

HiveTable definition_for(const HiveTable& source, const TableName& name, std::optional<StoredAs> stored_as) {
  HiveTable table = portable_definition(source, name);
  table.parameters[std::string(kSourceProperty)] = source.name.to_string();
  if (stored_as && stored_as != stored_as_of(source.storage)) {
    require_writable(source);
    // OpenCSVSerde's columns are strings, whatever they are declared as.
    for (FieldSchema& column : table.storage.columns)
      column.type = is_open_csv(source.storage) ? "string" : column.type;
    std::erase_if(table.parameters, [](const auto& parameter) { return describes_files(parameter.first); });
    table.storage.serde_parameters.clear();
    set_stored_as(table.storage, *stored_as);
    if (*stored_as == StoredAs::textfile) {
      set_row_format(table.storage, {.escape = "\\"});
      table.storage.serde_parameters["serialization.escape.crlf"] = "true";
    }
  }
  return table;
}

void require_apart(const Location& source, const Location& target) {
  if (source.canonical().contains(target.canonical()) || target.canonical().contains(source.canonical())) {
    fail("the target's directory {} overlaps the source's", target.to_string());
  }
}

void compare_with_existing(TablePlan& plan, HiveTable existing, bool overwrites) {
  // The source may have gained columns since it was first moved.
  HiveTable earlier = plan.target;
  std::vector<FieldSchema>& columns = earlier.storage.columns;
  if (property(existing.parameters, kSourceProperty) == plan.source.name.to_string()) {
    columns.resize(std::min(columns.size(), existing.storage.columns.size()));
  }
  if (have_same_layout(existing, earlier)) {
    plan.added_columns.assign(plan.target.storage.columns.begin() + std::ssize(columns),
                              plan.target.storage.columns.end());
    plan.target = std::move(existing);
    plan.creation = Creation::none;
  } else if (overwrites) {
    plan.creation = Creation::replace;
  } else {
    fail("{} exists with another definition; --overwrite replaces it", existing.name.to_string());
  }
}

std::vector<HivePartition> partitions_of(Warehouse& warehouse, const HiveTable& table,
                                         std::span<const PartitionValues> wanted) {
  if (table.partition_keys.empty()) return {HivePartition{.storage = table.storage}};
  return warehouse.catalog().find_partitions(table, wanted);
}

}  // namespace

int64_t Piece::bytes() const {
  int64_t total = 0;
  for (const FileStamp& file : files) total += file.bytes;
  return total;
}

int64_t TablePlan::bytes() const {
  int64_t total = 0;
  for (const Piece& piece : pieces) total += piece.bytes();
  return total;
}

PartitionSpec spec_for(const HiveTable& table, const PartitionSpec& spec) {
  PartitionSpec own = spec;
  std::erase_if(own, [&](const PartitionKey& key) { return !find_name(names_of(table.partition_keys), key.name); });
  return own;
}

TablePlan plan_migration(Warehouse& from, HiveTable table, Warehouse& to, const TableName& target_name,
                         const MigrationOptions& options) {
  require_plain(table);
  TablePlan plan{.source = std::move(table), .creation = Creation::create};
  const HiveTable verbatim = definition_for(plan.source, target_name, options.stored_as);
  const bool has_database = to.catalog().find_database(target_name.database).has_value();
  plan.target = verbatim;
  if (has_database) {
    plan.target = to.complete(verbatim);
    if (auto existing = to.find_table(target_name)) {
      require_plain(*existing);
      // Replacing the source with its own copy would drop whatever a filter leaves out.
      require_apart(from.cluster().resolve(plan.source.storage.location),
                    to.cluster().resolve(existing->storage.location));
      compare_with_existing(plan, std::move(*existing), options.overwrites);
    }
  } else {
    normalize_columns(plan.target);
    to.catalog().adapt(plan.target);
  }
  HiveTable adapted = verbatim;
  to.catalog().adapt(adapted);
  const bool converts_all =
      adapted.storage != verbatim.storage || stored_as_of(verbatim.storage) != stored_as_of(plan.source.storage);

  const std::vector<PartitionValues> wanted =
      plan.source.partition_keys.empty() ? std::vector<PartitionValues>()
                                         : from.partitions(plan.source, spec_for(plan.source, options.partitions));
  std::map<PartitionValues, std::string> target_locations;
  if (plan.creation == Creation::none) {
    for (const HivePartition& partition : partitions_of(to, plan.target, wanted))
      target_locations[partition.values] = partition.storage.location;
  }
  std::vector<std::optional<Piece>> pieces;
  for (HivePartition& partition : partitions_of(from, plan.source, wanted))
    pieces.emplace_back(Piece{.source = std::move(partition)});

  parallel_for(pieces.size(), kParallelFiles, [&](size_t index) {
    Piece& piece = *pieces[index];
    piece.source_directory = from.cluster().resolve(piece.source.storage.location);
    piece.files = stamp_files(piece.source_directory);
    piece.converts = converts_all || !has_table_format(piece.source.storage, plan.source);
    if (piece.converts) require_writable(plan.source);
    if (!has_database) return;

    const Location root = to.cluster().resolve(plan.target.storage.location);
    const auto registered = target_locations.find(piece.source.values);
    const Location directory = registered != target_locations.end()
                                   ? to.cluster().resolve(registered->second)
                                   : root / partition_name(plan.target.partition_keys, piece.source.values);
    require_apart(piece.source_directory, root);
    require_apart(piece.source_directory, directory);
    const std::vector<FileStamp> found = stamp_files(directory);
    const auto receipt = Receipt::read(directory);
    const bool is_ours =
        receipt && receipt->source == piece.source_directory.to_string() && receipt->accounts_for(found);
    if (!is_ours && !found.empty() && !options.overwrites) {
      fail("{} holds data that this migration did not put there; --overwrite replaces it", directory.to_string());
    }
    if (is_ours && registered != target_locations.end() && receipt->source_files == piece.files) pieces[index].reset();
  });
  for (std::optional<Piece>& piece : pieces) {
    if (piece) plan.pieces.push_back(std::move(*piece));
  }
  plan.current_pieces = std::ssize(pieces) - std::ssize(plan.pieces);
  return plan;
}

}  // namespace ladle
