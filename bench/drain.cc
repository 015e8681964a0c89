// The floor of an import: runs each SELECT on a connection of its own, over the server's bulk protocol, and drops the
// rows. Prints how many there were. It naps as ladle's readers do, for without that it would be the slower.

#include <libpq-fe.h>
#include <mysql.h>
#include <sqlite3.h>

#include <cstdint>
#include <cstdio>
#include <future>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "db/socket.h"

namespace {

struct Address {
  const char* host;
  const char* port;
  const char* user;
  const char* database;
  bool uses_tls;
};

std::int64_t DrainPostgres(const Address& address, const std::string& query) {
  const char* const keys[] = {"host", "port", "user", "dbname", "sslmode", "gssencmode", nullptr};
  const char* const tls = address.uses_tls ? "require" : "disable";
  const char* const values[] = {address.host, address.port, address.user, address.database, tls, "disable"};
  const std::unique_ptr<PGconn, decltype(&PQfinish)> connection(PQconnectdbParams(keys, values, 0), PQfinish);
  const auto expect = [&](PGresult* result, ExecStatusType status) {
    std::unique_ptr<PGresult, decltype(&PQclear)> owned(result, PQclear);
    if (PQresultStatus(result) != status) throw std::runtime_error(PQerrorMessage(connection.get()));
    return owned;
  };

  expect(PQexec(connection.get(), ("COPY (" + query + ") TO STDOUT (FORMAT binary)").c_str()), PGRES_COPY_OUT);
  char* row = nullptr;
  ladle::Socket socket(PQsocket(connection.get()));
  for (int size = 0; (size = PQgetCopyData(connection.get(), &row, /*async=*/0)) > 0; PQfreemem(row)) socket.pace(size);
  return std::stoll(PQcmdTuples(expect(PQgetResult(connection.get()), PGRES_COMMAND_OK).get()));
}

std::int64_t DrainMySql(const Address& address, const std::string& query) {
  const std::unique_ptr<MYSQL, decltype(&mysql_close)> connection(mysql_init(nullptr), mysql_close);
  // Verifying the server, which is the default, would turn TLS on.
  const my_bool off = 0;
  const my_bool tls = address.uses_tls ? 1 : 0;
  mysql_options(connection.get(), MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &off);
  mysql_options(connection.get(), MYSQL_OPT_SSL_ENFORCE, &tls);
  mysql_options(connection.get(), MYSQL_SET_CHARSET_NAME, "utf8mb4");
  if (mysql_real_connect(connection.get(), address.host, address.user, "", address.database, std::stoi(address.port),
                         nullptr, 0) == nullptr) {
    throw std::runtime_error(mysql_error(connection.get()));
  }

  const std::unique_ptr<MYSQL_STMT, decltype(&mysql_stmt_close)> statement(mysql_stmt_init(connection.get()),
                                                                           mysql_stmt_close);
  if (mysql_stmt_prepare(statement.get(), query.data(), query.size()) != 0 ||
      mysql_stmt_execute(statement.get()) != 0) {
    throw std::runtime_error(mysql_stmt_error(statement.get()));
  }
  ladle::Socket socket(mysql_get_socket(connection.get()));
  for (std::int64_t rows = 0;; ++rows) {
    const unsigned long size = mysql_net_read_packet(connection.get());
    if (size == packet_error) throw std::runtime_error(mysql_error(connection.get()));
    if (connection->net.read_pos[0] != 0) {
      connection->status = MYSQL_STATUS_READY;
      return rows;
    }
    socket.pace(size);
  }
}

std::int64_t DrainSqlite(const Address& address, const std::string& query) {
  sqlite3* opened = nullptr;
  sqlite3_open_v2(address.database, &opened, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, nullptr);
  const std::unique_ptr<sqlite3, decltype(&sqlite3_close)> connection(opened, sqlite3_close);
  sqlite3_stmt* prepared = nullptr;
  sqlite3_prepare_v2(opened, query.c_str(), -1, &prepared, nullptr);
  const std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)> statement(prepared, sqlite3_finalize);
  std::int64_t rows = 0;
  int status = 0;
  while ((status = sqlite3_step(prepared)) == SQLITE_ROW) ++rows;
  if (status != SQLITE_DONE) throw std::runtime_error(sqlite3_errmsg(opened));
  return rows;
}

}  // namespace

int main(int argc, char** argv) {
  constexpr int kFirstQuery = 7;
  const std::string_view server = argc > kFirstQuery ? argv[1] : "";
  if (server != "postgres" && server != "mysql" && server != "sqlite") {
    std::fputs("usage: ladle-drain postgres|mysql|sqlite HOST PORT USER DATABASE tls|plain SELECT...\n", stderr);
    return 1;
  }
  const Address address{.host = argv[2],
                        .port = argv[3],
                        .user = argv[4],
                        .database = argv[5],
                        .uses_tls = std::string_view(argv[6]) == "tls"};
  const auto drain = server == "postgres" ? DrainPostgres : (server == "mysql" ? DrainMySql : DrainSqlite);
  mysql_library_init(0, nullptr, nullptr);  // Not thread-safe, so it cannot be left to mysql_init.

  try {
    std::vector<std::future<std::int64_t>> readers;
    for (int i = kFirstQuery; i < argc; ++i) readers.push_back(std::async(std::launch::async, drain, address, argv[i]));
    std::int64_t rows = 0;
    for (auto& reader : readers) rows += reader.get();
    std::puts(std::to_string(rows).c_str());
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "ladle-drain: %s\n", error.what());
    return 1;
  }
}
