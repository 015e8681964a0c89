#include "db/examiner.h"

#include "db/mysql/mysql_connection.h"
#include "db/postgres/postgres_connection.h"
#include "db/sqlite/sqlite_connection.h"

namespace ladle {

std::unique_ptr<Examiner> examine(Connection& connection) {
  if (auto* mysql = dynamic_cast<MysqlConnection*>(&connection)) return examiner_of(*mysql);
  if (auto* postgres = dynamic_cast<PostgresConnection*>(&connection)) return examiner_of(*postgres);
  if (auto* sqlite = dynamic_cast<SqliteConnection*>(&connection)) return examiner_of(*sqlite);
  return nullptr;
}

}  // namespace ladle
