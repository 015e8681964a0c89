// The rows of MySQL's binary protocol.
#include <mysql.h>

#include <vector>

#include "server_rows.h"

extern "C" unsigned long __real_mysql_net_read_packet(MYSQL* handle);

extern "C" unsigned long __wrap_mysql_net_read_packet(MYSQL* handle) {
  using ladle::forged_rows;
  static std::vector<unsigned char> row;
  if (forged_rows.empty()) return __real_mysql_net_read_packet(handle);
  row = std::vector<unsigned char>(forged_rows.front().begin(), forged_rows.front().end());
  forged_rows.pop_front();
  handle->net.read_pos = row.data();
  return row.size();
}

namespace ladle {
namespace {

// With a length, which a number takes for its first byte, and enough bytes for any number.
std::string row_of(const std::string& value) {
  return std::string({0, 0, static_cast<char>(value.size())}) + value + std::string(8, '\0');
}

}  // namespace

void fuzz(FuzzedDataProvider& input) {
  static std::unique_ptr<Connection> connection;
  static Columns columns;
  if (!connection) {
    connection = connect_to("mysql", "LADLE_MYSQL_PORT", "root", "mysql");
    connection->execute(
        "CREATE TEMPORARY TABLE t (a decimal(9,2), b decimal(38,10), c decimal(65,5), d date, e datetime(6), "
        "f timestamp(3), g time(6), h tinyint(1), i smallint unsigned, j bigint unsigned, k year, l float, m double, "
        "n bit(1), o bit(20), p bit(64), q text, r blob, s mediumint)");
    columns = connection->describe_query("SELECT * FROM t");
  }
  try {
    read_forged_rows(*connection, columns, input, row_of);
  } catch (const Error&) {
    connection.reset();  // A reader that stops early closes it.
  }
}

}  // namespace ladle
