#include "migrate/dump.h"
#include "sql/statement.h"

namespace ladle::sql {

void export_table(Statement& statement) {
  TokenStream& tokens = statement.tokens;
  const TableName name = statement.table_name();
  const PartitionSpec spec = statement.partition_spec();
  tokens.expect("TO");
  const Location directory = statement.warehouse.cluster().resolve(tokens.string());
  tokens.refuse({"FOR"});
  tokens.expect_end();
  export_dump(statement.warehouse, name, spec, directory);
}

void import_table(Statement& statement) {
  TokenStream& tokens = statement.tokens;
  DumpImport request{.database = statement.database, .is_external = tokens.accept("EXTERNAL")};
  if (request.is_external || tokens.at("TABLE")) {
    tokens.expect("TABLE");
    request.name = statement.table_name();
    request.partitions = statement.partition_spec();
  }
  tokens.expect("FROM");
  request.directory = statement.warehouse.cluster().resolve(tokens.string());
  request.location = tokens.string_after("LOCATION").value_or("");
  tokens.expect_end();
  import_dump(statement.warehouse, request);
}

}  // namespace ladle::sql
