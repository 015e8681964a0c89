// Scripts, queries and table definitions. What SHOW CREATE TABLE prints must parse.
#include "fuzzer.h"
#include "sql/create_statement.h"
#include "sql/query_parser.h"
#include "sql/table_clauses.h"

namespace ladle {
namespace {

HiveTable parse_definition(sql::TokenStream& tokens) {
  HiveTable table{.name = {"d", "t"}};
  while (!tokens.at("(")) {
    if (!tokens.accept(".")) tokens.name("a word");
  }
  table.storage.columns = sql::parse_fields(tokens);
  sql::parse_table_clauses(tokens, table);
  tokens.expect_end();
  return table;
}

void parse(const sql::StatementText& statement) {
  sql::TokenStream tokens(statement);
  if (!tokens.at("CREATE")) {
    sql::parse_query(tokens);
    return tokens.expect_end();
  }
  const sql::StatementText printed{sql::create_statement(parse_definition(tokens))};
  const auto again = attempt([&] {
    sql::TokenStream printed_tokens(printed);
    return sql::create_statement(parse_definition(printed_tokens));
  });
  require(again == printed.text, "a printed definition defines the same table");
}

}  // namespace

void fuzz(FuzzedDataProvider& input) {
  const std::string script = input.ConsumeRemainingBytesAsString();
  attempt([&] { return sql::substitute_variables(script, [](const std::string& name) { return name + "${a}"; }); });
  sql::ScriptSplitter splitter;
  splitter.feed(script, parse);
  splitter.finish(parse);
}

}  // namespace ladle
