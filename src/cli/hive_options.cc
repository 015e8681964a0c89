#include "cli/hive_options.h"

namespace ladle {
namespace {

constexpr std::string_view kNoTables = "Sqoop's flags do not reach warehouse tables";

}  // namespace

const FlagGroup& hive_flags() {
  static const FlagGroup group{"Hive",
                               {
                                   {"hive-drop-import-delims", "", "Drop \\n, \\r and \\001 from text values"},
                                   {"hive-delims-replacement", "TEXT", "Replace each of them"},
                                   {"hive-import", "", kNoTables, Flag::Status::refused},
                               }};
  return group;
}

const FlagGroup& hcatalog_flags() {
  static const FlagGroup group{"HCatalog", {{"hcatalog-table", "NAME", kNoTables, Flag::Status::refused}}};
  return group;
}

void check_hive_flags(const Arguments& /*arguments*/) {}

bool uses_warehouse_table(const Arguments& arguments) {
  return arguments.has("hive-import") || arguments.has("hcatalog-table");
}

std::unique_ptr<FileSink> open_table_import(Invocation&, const ReadPlan&, const std::string&) { fail("{}", kNoTables); }

Columns table_import_columns(Invocation&, const ReadPlan&, const std::string&) { fail("{}", kNoTables); }

std::unique_ptr<Source> open_table_export(Invocation&, const FileSourceOptions&) { fail("{}", kNoTables); }

}  // namespace ladle
