#include <arrow/type.h>
#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>
#include <array>

#include "core/strings.h"
#include "core/value_format.h"
#include "db/row_reader.h"
#include "db/sql_text.h"
#include "db/sqlite/sqlite_connection.h"

namespace ladle {
namespace {

// Any column may hold a value of any class. One that is not the column's own goes through its text.
class SqliteReader final : public RowReader {
 public:
  SqliteReader(SqliteConnection& connection, const std::string& sql, const Columns& columns, Losses& losses)
      : RowReader(columns, losses, /*checks_utf8=*/true), connection_(connection), statement_(connection.prepare(sql)) {
    for (const Column& column : columns) types_.push_back(column.type->id());
  }

 private:
  std::optional<size_t> read_row(ColumnBuilder* builders, int64_t row) override {
    sqlite3_stmt* const statement = statement_.get();
    if (!connection_.step(statement)) return std::nullopt;
    size_t bytes = 0;
    for (size_t column = 0; column < types_.size(); ++column) {
      const int index = static_cast<int>(column);
      ColumnBuilder& out = builders[column];
      std::array<char, kMaxScalarText> text;
      switch (sqlite3_column_type(statement, index)) {
        case SQLITE_NULL:
          out.set_null(row);
          break;
        case SQLITE_INTEGER:
          if (const int64_t value = sqlite3_column_int64(statement, index); types_[column] == arrow::Type::INT64) {
            out.set(row, value);
          } else {
            parse(column, {text.data(), format_integer(text.data(), value)}, row, out);
          }
          break;
        case SQLITE_FLOAT:
          if (const double value = sqlite3_column_double(statement, index); types_[column] == arrow::Type::DOUBLE) {
            out.set(row, value);
          } else {
            parse(column, {text.data(), format_float(text.data(), value)}, row, out);
          }
          break;
        default:
          const std::string_view value = SqliteConnection::bytes_of(statement, index);
          parse(column, value, row, out);
          bytes += value.size();
      }
    }
    return bytes;
  }

  SqliteConnection& connection_;
  SqliteConnection::Statement statement_;
  std::vector<arrow::Type::type> types_;
};

void start_reading(Connection& connection) { connection.execute("BEGIN; SELECT 1 FROM sqlite_schema LIMIT 1"); }

}  // namespace

// SQLite keeps no count, and preparing checks the statement.
int64_t SqliteConnection::estimate_rows(const std::string& sql) {
  prepare(sql);
  return 0;
}

// Takes every n-th rowid. Skipping rows reads none of their values, so this costs a small part of the import.
std::optional<TableCut> SqliteConnection::cut_table(const TableInfo& table, const std::string& /*where*/,
                                                    size_t readers) {
  constexpr int64_t kRowsPerChunk = 20'000;
  constexpr int64_t kChunksPerReader = 16;
  if (table.is_view) return std::nullopt;
  const bool has_rowid =
      execute(fmt::format("SELECT NOT wr FROM pragma_table_list({})", enclose(table.name, '\''))).scalar() == "1" &&
      !find_name(names_of(table.columns), "_rowid_");
  const int64_t rows = std::stoll(execute("SELECT count(*) FROM " + table.sql_name).scalar().value_or("0"));
  const auto workers = static_cast<int64_t>(readers);
  const int64_t count =
      std::min(std::clamp(rows / kRowsPerChunk, workers, workers * kChunksPerReader), rows / kFewestRowsPerReader);
  if (!has_rowid && table.key.empty()) return std::nullopt;

  std::vector<std::string> names;
  std::vector<std::string> literals;
  for (const size_t column : has_rowid ? std::vector<size_t>{0} : table.key) {
    names.push_back(has_rowid ? "_rowid_" : quote_name(table.columns[column].name));
    literals.push_back(fmt::format("quote({})", names.back()));
  }
  const std::string key = join(names, ", ");
  TableCut cut{.method = has_rowid ? "by rowid" : "by key"};
  std::string lower;
  for (int64_t i = 1; i <= count; ++i) {
    const auto bound =
        i == count
            ? std::nullopt
            : execute(fmt::format("SELECT {} FROM {}{} ORDER BY {} LIMIT 1 OFFSET {}", join(literals, " || ', ' || "),
                                  table.sql_name, where_clause(lower), key, rows / count))
                  .scalar();
    cut.chunks.push_back({all_of({lower, bound ? fmt::format("({}) < ({})", key, *bound) : ""}), rows / count});
    if (!bound) break;
    lower = fmt::format("({}) >= ({})", key, *bound);
  }
  return cut;
}

// The snapshots are equal if another connection sees no commit while they open.
void SqliteConnection::share_snapshot(const std::string& /*sql*/, std::vector<std::unique_ptr<Connection>>& followers) {
  constexpr int kAttempts = 20;
  for (int attempt = 0; !followers.empty() && attempt < kAttempts; ++attempt) {
    SqliteConnection witness(settings_);
    const auto version = witness.execute("PRAGMA data_version").scalar();
    start_reading(*this);
    try {
      // Outside WAL mode, a writer that waits for us keeps new readers out.
      witness.execute("PRAGMA busy_timeout = 50");
      for (const auto& follower : followers) {
        follower->execute("PRAGMA busy_timeout = 50");
        start_reading(*follower);
      }
      if (witness.execute("PRAGMA data_version").scalar() == version) return;
    } catch (const DatabaseError&) {
      throw_if_interrupted();
    }
    execute("ROLLBACK");
    for (const auto& follower : followers) {
      if (!sqlite3_get_autocommit(static_cast<SqliteConnection&>(*follower).handle())) follower->execute("ROLLBACK");
    }
  }
  if (!followers.empty()) log_fewer_readers("the database kept changing");
  followers.clear();
  start_reading(*this);
}

std::unique_ptr<BatchReader> SqliteConnection::read(const std::string& sql, const Columns& columns, Losses& losses) {
  return std::make_unique<SqliteReader>(*this, sql, columns, losses);
}

}  // namespace ladle
