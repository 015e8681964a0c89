#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "cli/connection_options.h"
#include "cli/hive_import.h"
#include "cli/hive_options.h"
#include "cli/import_options.h"
#include "cli/job_options.h"
#include "cli/text_options.h"
#include "cli/tools.h"
#include "core/log.h"
#include "core/strings.h"
#include "transfer/database_source.h"
#include "transfer/directory_sink.h"
#include "transfer/runner.h"

namespace ladle {
namespace {

constexpr std::string_view kLogger = "mapreduce.ImportJobBase";

DirectoryOutput directory_output(Invocation& invocation, const std::string& table) {
  using Mode = DirectoryOutput::Mode;
  const Arguments& arguments = invocation.arguments();
  const Cluster& cluster = invocation.cluster();
  DirectoryOutput output{.mode = arguments.has("append")              ? Mode::append
                                 : arguments.has("delete-target-dir") ? Mode::replace
                                                                      : Mode::create,
                         .spec = read_format_spec(arguments),
                         .writes_manifest = !arguments.has("no-manifest") && !invocation.as_sqoop()};
  if (const auto directory = arguments.value("target-dir")) {
    output.directory = cluster.resolve(*directory);
  } else {
    if (table.empty()) fail("--query needs --target-dir");
    const Location parent = cluster.resolve(arguments.value("warehouse-dir").value_or("."));
    output.directory = parent / table;
    if (output.directory.parent() != parent)
      fail("the table name {} is no directory name; use --target-dir", show(table));
  }
  if (output.mode == Mode::replace) cluster.require_removable(output.directory);
  return output;
}

// `table` is empty for --query.
void import_one(Invocation& invocation, const ConnectionSettings& settings, Selection selection,
                const std::string& table) {
  const Arguments& arguments = invocation.arguments();
  const auto start = std::chrono::steady_clock::now();
  const auto output =
      uses_warehouse_table(arguments) ? std::nullopt : std::optional(directory_output(invocation, table));
  std::optional<Warehouse> warehouse;
  if (!output) warehouse.emplace(invocation.cluster());
  selection.table = table;
  std::unique_ptr<Connection> leader = connect(settings);
  ReadPlan plan = plan_read(*leader, selection);
  const bool as_sqoop_does = output && output->spec.format == &parquet_format() && uses_sqoop_types(invocation);
  const Columns columns = as_sqoop_does ? with_sqoop_types(plan.columns) : plan.columns;
  if (arguments.has("explain")) {
    return print(plan.describe(output ? storable_columns(output->spec, columns)
                                      : table_import_columns(invocation, *warehouse, plan, table)));
  }

  log::info(kLogger, "{}", table.empty() ? "Beginning query import." : "Beginning import of " + table);
  const std::unique_ptr<FileSink> sink = output ? std::make_unique<DirectorySink>(*output, columns, invocation.losses())
                                                : open_table_import(invocation, *warehouse, plan, table);
  int64_t rows = 0;
  {
    // The snapshot ends before publishing, which may have to wait for another job.
    DatabaseSource source(std::move(leader), settings, std::move(plan), arguments.has("relaxed-isolation"),
                          invocation.losses());
    log::info("ladle.Splitter", "Reading {} split(s) on {} connection(s).", source.split_count(), source.max_workers());
    rows = run(source, *sink, invocation.losses(), {.workers = selection.readers});
    if (arguments.has("validate")) {
      if (const int64_t expected = source.count_rows(); expected != rows) {
        fail("validation failed: the database counts {} rows, but {} were read", expected, rows);
      }
      log::info("mapreduce.JobBase", "Data successfully validated");
    }
  }
  if (arguments.has("hive-import")) log::info("hive.HiveImport", "Loading uploaded data into Hive");
  sink->commit();
  record_transfer(invocation, kLogger, rows, sink->bytes_written(), start);
  log::info(kLogger, "Retrieved {} records.", rows);
  if (arguments.has("hive-import")) log::info("hive.HiveImport", "Hive import complete.");
}

ConnectionSettings check_flags_and_read_settings(Invocation& invocation) {
  check_job_flags(invocation.arguments());
  check_import_flags(invocation.arguments());
  check_hive_flags(invocation.arguments());
  return read_connection_settings(invocation, ConnectionSettings::Purpose::reading);
}

void run_import(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments();
  if (arguments.text("table").empty() && arguments.text("query").empty()) fail("--table or --query is required");
  const Selection selection = read_selection(arguments);
  import_one(invocation, check_flags_and_read_settings(invocation), selection, arguments.text("table"));
}

void run_import_all_tables(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments();
  const ConnectionSettings settings = check_flags_and_read_settings(invocation);
  const std::vector<std::string> excluded =
      arguments.text("exclude-tables").empty() ? std::vector<std::string>() : arguments.list("exclude-tables");
  Selection selection = read_selection(arguments);
  selection.maps_absent_columns = true;
  const std::vector<std::string> tables = connect(settings)->list_tables();
  for (const std::string& table : tables) {
    if (std::ranges::count(excluded, table) > 0) {
      print(fmt::format("Skipping table: {}\n", table));
      continue;
    }
    try {
      import_one(invocation, settings, selection, table);
    } catch (const Error& error) {
      fail("table {}: {}", table, error.what());
    }
    invocation.count("tables", 1);
  }
}

std::vector<const FlagGroup*> import_groups(const FlagGroup& own) {
  return {&own,
          &import_output_flags(),
          &job_flags(),
          &connection_flags(),
          &text_flags(),
          &java_class_flags(),
          &hive_flags(),
          &hcatalog_flags(),
          &hcatalog_creation_flags(),
          &loss_flags()};
}

}  // namespace

const Tool& import_tool() {
  static const Tool tool{
      .name = "import",
      .summary = "Copy a table or a query's rows from a database to files or a Hive table",
      .usage =
          "--connect URL (--table NAME | --query SQL) [FLAGS] [-- --schema NAME]\n\nExamples:\n"
          "  ladle import --connect jdbc:mysql://db/shop --username etl -P --table orders \\\n"
          "      --target-dir /raw/orders --delete-target-dir --as-parquetfile\n"
          "  ladle import --connect jdbc:postgresql://db/shop --username etl --password-file file:///etc/etl.pw \\\n"
          "      --query 'SELECT id, total FROM orders WHERE total > 0' --split-by id -m 8 --target-dir /raw/totals",
      .groups = import_groups(single_table_flags()),
      .run = run_import};
  return tool;
}

const Tool& import_all_tables_tool() {
  static const FlagGroup flags{"Tables", {{"exclude-tables", "A,B", "Leave these out"}}};
  static const Tool tool{.name = "import-all-tables",
                         .summary = "Copy every table of a database",
                         .usage =
                             "--connect URL [FLAGS] [-- --schema NAME]\n\nExamples:\n"
                             "  ladle import-all-tables --connect jdbc:mysql://db/shop --username etl -P \\\n"
                             "      --warehouse-dir /raw/shop --as-parquetfile --exclude-tables audit",
                         .groups = import_groups(flags),
                         .run = run_import_all_tables};
  return tool;
}

}  // namespace ladle
