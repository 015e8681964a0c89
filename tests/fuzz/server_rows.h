#pragma once

#include <arrow/type.h>

#include <deque>

#include "db/connection.h"
#include "fuzzer.h"

// A real test server describes a column and answers with no rows; the linker puts the fuzzer's rows before that end.
namespace ladle {

inline std::deque<std::string> forged_rows;

inline std::unique_ptr<Connection> connect_to(const std::string& scheme, const char* port_variable,
                                              const std::string& user, const std::string& database) {
  const char* port = std::getenv(port_variable);
  require(port != nullptr, "the test servers are running, as under `make fuzz`");
  const std::string url = "jdbc:" + scheme + "://127.0.0.1:" + port + "/" + database + "?sslmode=disable";
  auto connection = attempt([&] { return connect({.url = JdbcUrl::parse(url), .user = user, .time_zone = "UTC"}); });
  require(connection.has_value(), "the test server admits us");
  return std::move(*connection);
}

// Reads one of the columns of `t`, perhaps as text. `make_row` turns a value into the row that holds just it.
inline void read_forged_rows(Connection& connection, const Columns& columns, FuzzedDataProvider& input,
                             std::string (*make_row)(const std::string& value)) {
  Column column = columns[input.ConsumeIntegralInRange<size_t>(0, columns.size() - 1)];
  if (input.ConsumeIntegralInRange(0, 3) == 3) column.type = arrow::utf8();
  for (forged_rows.clear(); input.remaining_bytes() > 0;)
    forged_rows.push_back(make_row(input.ConsumeRandomLengthString(64)));
  Losses losses;
  const auto reader = connection.read("SELECT " + column.name + " FROM t", {column}, losses);
  while (const auto batch = reader->next()) require_valid(batch->columns.front());
}

}  // namespace ladle
