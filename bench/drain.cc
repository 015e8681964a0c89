// The floor of an import: runs each SELECT on a connection of its own, over the server's bulk protocol, and drops the
// rows. Prints how many there were.

#include <libpq-fe.h>
#include <mysql.h>

#include <cstdint>
#include <cstdio>
#include <future>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace {

struct Address {
  const char* host;
  const char* port;
  const char* user;
  const char* database;
};

std::int64_t DrainPostgres(const Address& address, const std::string& query) {
  const char* const keys[] = {"host", "port", "user", "dbname", "sslmode", "gssencmode", nullptr};
  const char* const values[] = {address.host, address.port, address.user, address.database, "disable", "disable"};
  const std::unique_ptr<PGconn, decltype(&PQfinish)> connection(PQconnectdbParams(keys, values, 0), PQfinish);
  const auto expect = [&](PGresult* result, ExecStatusType status) {
    std::unique_ptr<PGresult, decltype(&PQclear)> owned(result, PQclear);
    if (PQresultStatus(result) != status) throw std::runtime_error(PQerrorMessage(connection.get()));
    return owned;
  };

  expect(PQexec(connection.get(), ("COPY (" + query + ") TO STDOUT (FORMAT binary)").c_str()), PGRES_COPY_OUT);
  char* row = nullptr;
  while (PQgetCopyData(connection.get(), &row, /*async=*/0) > 0) PQfreemem(row);
  return std::stoll(PQcmdTuples(expect(PQgetResult(connection.get()), PGRES_COMMAND_OK).get()));
}

std::int64_t DrainMySql(const Address& address, const std::string& query) {
  const std::unique_ptr<MYSQL, decltype(&mysql_close)> connection(mysql_init(nullptr), mysql_close);
  // Verifying the server, which is the default, would turn TLS on.
  const my_bool off = 0;
  mysql_options(connection.get(), MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &off);
  mysql_options(connection.get(), MYSQL_OPT_SSL_ENFORCE, &off);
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
  // With no result buffers bound, a fetch reads the row's packet and decodes nothing.
  std::int64_t rows = 0;
  int status = 0;
  while ((status = mysql_stmt_fetch(statement.get())) == 0) ++rows;
  if (status != MYSQL_NO_DATA) throw std::runtime_error(mysql_stmt_error(statement.get()));
  return rows;
}

}  // namespace

int main(int argc, char** argv) {
  constexpr int kFirstQuery = 6;
  const std::string_view server = argc > kFirstQuery ? argv[1] : "";
  if (server != "postgres" && server != "mysql") {
    std::fputs("usage: ladle-drain postgres|mysql HOST PORT USER DATABASE SELECT...\n", stderr);
    return 1;
  }
  const Address address{.host = argv[2], .port = argv[3], .user = argv[4], .database = argv[5]};
  const auto drain = server == "postgres" ? DrainPostgres : DrainMySql;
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
