#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "query/duckdb/api.h"
#include "query/engine.h"

// What DuckDB calls back while it runs a query: ladle's functions and readers.
namespace ladle::query::duckdb {

// When one of its threads fails, DuckDB may report only that the query was interrupted.
class LastFailure {
 public:
  void set(const std::string& message);
  std::string get() const;

 private:
  mutable std::mutex mutex_;
  std::string message_;
};

// The definitions and `failure` must outlive the database.
void register_function(Connection connection, const std::string& name, const NativeFunction& function,
                       LastFailure& failure);
void register_table(Connection connection, const std::string& name, const NativeTable& table, const Losses& losses,
                    LastFailure& failure);

}  // namespace ladle::query::duckdb
