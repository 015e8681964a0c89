#include "db/mysql/session_sql.h"

#include <arrow/type.h>
#include <fmt/format.h>
#include <mysqld_error.h>

#include <map>

#include "core/strings.h"
#include "db/mysql/types.h"

namespace ladle::mysql {

DatabaseError::Kind error_kind(unsigned code, std::string_view state) {
  using Kind = DatabaseError::Kind;
  // Data, constraint, check option, and raised by SIGNAL.
  const bool is_row = state.starts_with("22") || state.starts_with("23") || state.starts_with("44") ||
                      state.starts_with("45") || is_about_a_value(code);
  return code == ER_NO_REFERENCED_ROW || code == ER_NO_REFERENCED_ROW_2 ? Kind::missing_parent
         : code == ER_LOCK_WAIT_TIMEOUT || code == ER_LOCK_DEADLOCK     ? Kind::blocked
         : is_row                                                       ? Kind::bad_row
                                                                        : Kind::other;
}

void start_snapshot(Connection& connection) {
  connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ");
  connection.execute("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY");
}

void require_whole_result(Connection& connection) {
  // MariaDB's code for a recursion that was stopped, too.
  static const std::map<int64_t, std::string_view> kLimits = {
      {ER_CUT_VALUE_GROUP_CONCAT, "add sessionVariables=group_concat_max_len=1073741824 to the URL"},
      {ER_WARN_ALLOWED_PACKET_OVERFLOWED, "raise the server's max_allowed_packet"},
      {ER_QUERY_EXCEEDED_ROWS_EXAMINED_LIMIT, "raise that limit with the URL's sessionVariables"}};
  for (const auto& warning : connection.execute("SHOW WARNINGS").rows) {
    const auto limit = kLimits.find(to_integer(warning[1].value_or("")).value_or(0));
    if (limit != kLimits.end())
      fail("the server cut the query's result ({}); {}", warning[2].value_or(""), limit->second);
  }
}

int current_offset_seconds(Connection& connection) {
  return std::stoi(connection.execute("SELECT TIMESTAMPDIFF(SECOND, UTC_TIMESTAMP(), NOW())").scalar().value_or("0"));
}

bool has_transactions(Connection& connection, const TableInfo& table) {
  if (table.is_view) return view_has_transactions(connection, table.sql_name);
  const Column text{.type = arrow::utf8()};
  const std::string query = fmt::format(
      "SELECT TRANSACTIONS FROM information_schema.TABLES JOIN information_schema.ENGINES USING (ENGINE) "
      "WHERE TABLE_SCHEMA = {} AND TABLE_NAME = {}",
      connection.literal(text, table.schema_and_name.first), connection.literal(text, table.schema_and_name.second));
  return connection.execute(query).scalar() == "YES";
}

// The user may not see which tables lie behind a view. But outside autocommit, only an engine with transactions starts
// one when it is read, and within one SET TRANSACTION fails.
bool view_has_transactions(Connection& connection, const std::string& sql_name) {
  connection.execute("SET autocommit = 0");
  connection.execute(fmt::format("SELECT 1 FROM {} LIMIT 0", sql_name));
  bool has_started = false;
  try {
    connection.execute("SET TRANSACTION READ WRITE");
  } catch (const DatabaseError&) {
    has_started = true;
  }
  connection.execute("ROLLBACK");
  connection.execute("SET autocommit = 1");
  return has_started;
}

void prepare_load(Connection& connection, bool has_siblings) {
  // Whatever the site's mode, a value that does not fit is an error, and a 0 stays 0 in an AUTO_INCREMENT column.
  connection.execute(
      fmt::format("SET sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,ERROR_FOR_DIVISION_BY_ZERO', sql_notes = 1, "
                  "sql_safe_updates = 0{}",
                  has_siblings ? ", innodb_lock_wait_timeout = 2" : ""));
  // At the default level an update also locks the gaps beside its rows, which are a sibling's to fill. A
  // statement-based binary log needs those locks.
  if (has_siblings && connection.execute("SELECT @@log_bin AND @@binlog_format = 'STATEMENT'").scalar() != "1")
    connection.execute("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED");
}

bool has_members(const Column& column) {
  return column.source_type.starts_with("enum(") || column.source_type.starts_with("set(");
}

bool means_a_position(const Column& column, std::string_view value) {
  return to_integer(value) && column.source_type.find(enclose(value, '\'')) == std::string::npos;
}

}  // namespace ladle::mysql
