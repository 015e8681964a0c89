#pragma once

#include <memory>
#include <string>

#include "cli/tool.h"
#include "db/read_plan.h"
#include "transfer/directory_sink.h"
#include "transfer/file_source.h"

// Where import and export meet warehouse tables.
namespace ladle {

const FlagGroup& hive_flags();
const FlagGroup& hcatalog_flags();

// Throws if flags contradict each other.
void check_hive_flags(const Arguments& arguments);

// Whether the rows go to, or come from, a table rather than a directory.
bool uses_warehouse_table(const Arguments& arguments);

// `source_table` is empty for a query.
std::unique_ptr<FileSink> open_table_import(Invocation& invocation, const ReadPlan& plan,
                                            const std::string& source_table);
// The columns as that sink would store them, for --explain. It changes nothing.
Columns table_import_columns(Invocation& invocation, const ReadPlan& plan, const std::string& source_table);

// The table's rows, as those of `options.columns` that it has, the generated ones aside.
std::unique_ptr<Source> open_table_export(Invocation& invocation, const FileSourceOptions& options);

}  // namespace ladle
