#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/column_view.h"
#include "db/connection.h"

namespace ladle {

// What decides how a table can be loaded safely.
struct LoadFacts {
  struct UniqueKey {
    std::string name;
    std::vector<std::string> columns;
    bool has_prefix = false;  // Only the start of a column counts.
  };

  bool has_transactions = true;
  bool allows_parallel_writers = true;
  bool references_itself = false;
  std::string cascades_to;  // A table whose rows change when this one's are deleted.
  std::vector<UniqueKey> unique_keys;
  bool has_native_upsert = false;  // Which goes by the unique keys, whatever the update key is.
};

struct LoadTarget {
  enum class Mode : uint8_t { insert, update, update_or_insert, native_upsert, call };

  TableInfo table;
  LoadFacts facts;
  Columns columns;  // Those being loaded.
  Mode mode = Mode::insert;
  std::vector<size_t> update_key;  // Among `columns`.

  bool is_update_key(size_t column) const { return std::ranges::find(update_key, column) != update_key.end(); }
};

// Some rows of a batch.
struct Rows {
  std::span<const ColumnView> columns;
  std::span<const int32_t> indexes;

  Rows part(size_t begin, size_t count) const { return {columns, indexes.subspan(begin, count)}; }
};

// Writes rows in its connection's open transaction. It throws DatabaseError rather than change or skip a value;
// the caller then rolls back to a savepoint.
class Loader {
 public:
  virtual ~Loader() = default;

  // Inserts, upserts natively or calls, as the mode says. Returns how many of the rows were there already.
  virtual int64_t add(const Rows& rows) = 0;
  // No two of the rows have the same key. Returns, for each, whether the table has its key.
  virtual std::vector<bool> update(const Rows& rows) = 0;
  // Checks what would otherwise wait for the commit.
  virtual void check_deferred_constraints() {}
};

}  // namespace ladle
