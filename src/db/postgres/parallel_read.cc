#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>

#include "core/log.h"
#include "core/strings.h"
#include "db/postgres/postgres_connection.h"
#include "db/postgres/session_sql.h"
#include "db/shared_snapshot.h"
#include "db/sql_text.h"

namespace ladle {
namespace {

constexpr const char* kBegin = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";
constexpr const char* kExport = "SELECT pg_export_snapshot()";

// TRUNCATE and table rewrites ignore snapshots. This finds a locked relation that one replaced after ours was taken.
constexpr const char* kReplacedRelation =
    "SELECT 1 FROM pg_catalog.pg_locks LEFT JOIN pg_catalog.pg_class c ON c.oid = relation "
    "WHERE pid = pg_backend_pid() AND locktype = 'relation' AND (c.oid IS NULL OR "
    "(relfilenode <> 0 AND relfilenode <> pg_relation_filenode(c.oid))) LIMIT 1";

std::string locking_statement(const std::string& sql) {
  return fmt::format("SELECT FROM {} q LIMIT 0", parenthesise(sql));
}

std::string quote_text(const Connection& connection, std::string_view text) {
  return connection.literal({.type = arrow::utf8()}, text);
}

int64_t planned_rows(const std::vector<std::string>& plan) {
  constexpr std::string_view kLabel = " rows=";
  const size_t label = plan.empty() ? std::string::npos : plan.front().find(kLabel);
  return label == std::string::npos
             ? 0
             : static_cast<int64_t>(std::min(std::stod(plan.front().substr(label + kLabel.size())), 1e15));
}

}  // namespace

int64_t postgres::estimate_rows(Connection& connection, const std::string& sql) {
  return planned_rows(connection.execute("EXPLAIN " + sql).first_column());
}

// A page number repeats in each partition or child, so the ranges of the largest serve them all.
std::optional<TableCut> postgres::cut_by_page(Connection& connection, const TableInfo& table, const std::string& where,
                                              size_t readers) {
  constexpr int64_t kFewestPagesPerChunk = 1024;  // Each chunk costs a round trip.
  constexpr int64_t kMostPagesPerChunk = 32 << 10;
  constexpr int64_t kChunksPerReader = 32;
  // Before version 14 each range would scan the whole table.
  const auto largest =
      connection
          .execute(fmt::format(
              "WITH RECURSIVE tree(id) AS (SELECT {0}::regclass::oid UNION SELECT inhrelid FROM pg_catalog.pg_inherits "
              "JOIN tree ON inhparent = id) "
              "SELECT max(pg_relation_size(id)) / current_setting('block_size')::int "
              "FROM tree JOIN pg_catalog.pg_class c ON c.oid = id LEFT JOIN pg_catalog.pg_am a ON a.oid = relam "
              "HAVING bool_and(relkind = 'p' OR COALESCE(amname, '') = 'heap') AND has_table_privilege({0}, 'SELECT') "
              "AND current_setting('server_version_num')::int >= 140000",
              quote_text(connection, table.sql_name)))
          .scalar();
  if (!largest) return std::nullopt;

  const int64_t pages = std::stoll(*largest);
  const auto workers = static_cast<int64_t>(readers);
  const std::vector<std::string> plan =
      connection.execute("EXPLAIN SELECT * FROM " + table.sql_name + where_clause(where)).first_column();
  const int64_t rows = planned_rows(plan);
  int64_t count = std::max(std::clamp(pages / kFewestPagesPerChunk, workers, workers * kChunksPerReader),
                           pages / kMostPagesPerChunk);
  // Each chunk would repeat a lookup by index, so there are few of them.
  if (join(plan, "\n").find("Seq Scan") == std::string::npos)
    count = std::min(workers * 4, rows / kFewestRowsPerReader);
  count = std::min(count, pages);

  TableCut cut{.method = "by page"};
  for (int64_t i = 0; count > 1 && i < count; ++i) {
    std::vector<std::string> tests;
    if (i > 0) tests.push_back(fmt::format("ctid >= '({},0)'", pages * i / count));
    if (i + 1 < count) tests.push_back(fmt::format("ctid < '({},0)'", pages * (i + 1) / count));
    cut.chunks.push_back({join(tests, " AND "), rows / count});
  }
  return cut;
}

void postgres::start_snapshot(Connection& connection, const std::string& sql) {
  constexpr int kAttempts = 5;
  for (int attempt = 1;; ++attempt) {
    if (!connection.execute_all({kBegin, locking_statement(sql), kReplacedRelation}).back().scalar()) return;
    if (attempt == kAttempts)
      fail("the table was truncated or rewritten each of the {} times that a snapshot was taken", kAttempts);
    connection.execute("ROLLBACK");
  }
}

std::optional<std::string> postgres::export_snapshot(Connection& connection, const std::string& sql) {
  start_snapshot(connection, sql);
  try {
    return connection.execute(kExport).scalar();
  } catch (const DatabaseError& error) {
    // Not every server that speaks this protocol can.
    log::warn("ladle.Snapshot", "{}", error.what());
    connection.execute("ROLLBACK");
    return std::nullopt;
  }
}

void postgres::join_snapshot(Connection& connection, const std::string& name, const std::string& sql) {
  // Behind a waiting ALTER TABLE, which waits for the snapshot's owner, we would never get our locks.
  connection.execute_all({kBegin, "SET TRANSACTION SNAPSHOT " + quote_text(connection, name),
                          "SET LOCAL lock_timeout = '1s'", locking_statement(sql)});
}

int64_t PostgresConnection::estimate_rows(const std::string& sql) { return postgres::estimate_rows(*this, sql); }

std::optional<TableCut> PostgresConnection::cut_table(const TableInfo& table, const std::string& where,
                                                      size_t readers) {
  return postgres::cut_by_page(*this, table, where, readers);
}

void PostgresConnection::share_snapshot(const std::string& sql, std::vector<std::unique_ptr<Connection>>& followers) {
  if (!share_by_name(*this, sql, followers)) postgres::start_snapshot(*this, sql);
}

std::optional<std::string> PostgresConnection::export_snapshot(const std::string& sql) {
  return postgres::export_snapshot(*this, sql);
}

void PostgresConnection::join_snapshot(const std::string& name, const std::string& sql) {
  postgres::join_snapshot(*this, name, sql);
}

}  // namespace ladle
