// The rows of PostgreSQL's binary COPY.
#include <libpq-fe.h>

#include <cstring>

#include "db/postgres/postgres_connection.h"
#include "server_rows.h"

extern "C" int __real_PQgetCopyData(PGconn* connection, char** data, int async);

extern "C" int __wrap_PQgetCopyData(PGconn* connection, char** data, int /*async*/) {
  using ladle::forged_rows;
  if (forged_rows.empty()) {
    int size = 0;
    while ((size = __real_PQgetCopyData(connection, data, 0)) > 0) PQfreemem(*data);
    return size;
  }
  const std::string row = std::move(forged_rows.front());
  forged_rows.pop_front();
  *data = static_cast<char*>(std::memcpy(std::malloc(row.size()), row.data(), row.size()));
  return static_cast<int>(row.size());
}

namespace ladle {
namespace {

std::string row_of(const std::string& value) {
  constexpr size_t kFileHeaderBytes = 19;
  std::string row(forged_rows.empty() ? kFileHeaderBytes : 0, '\0');
  return row.append({0, 1, 0, 0, 0, static_cast<char>(value.size())}) + value;
}

}  // namespace

void fuzz(FuzzedDataProvider& input) {
  static const std::unique_ptr<Connection> connection =
      connect_to("postgresql", "LADLE_POSTGRES_PORT", "postgres", "postgres");
  static const Columns columns = [] {
    connection->execute(
        "CREATE TEMPORARY TABLE t (a numeric(9,2), b numeric(38,10), c numeric(18), d numeric(38,38), e date, "
        "f timestamp, g timestamptz, h int2, i int8, j float4, k boolean, l bytea, m money, n oid, o bit(1))");
    return connection->describe_query("SELECT * FROM t");
  }();
  try {
    read_forged_rows(*connection, columns, input, row_of);
  } catch (const Error&) {
    // The next input needs the connection.
    auto& postgres = static_cast<PostgresConnection&>(*connection);
    char* unused = nullptr;
    forged_rows.clear();
    PQgetCopyData(postgres.handle(), &unused, 0);
    postgres.await(1);
  }
}

}  // namespace ladle
