#pragma once

#include <optional>
#include <string>

#include "db/hive2/session.h"

namespace ladle::hive2 {

class ResultReader final : public BatchReader {
 public:
  ResultReader(Session& session, const std::string& sql, Columns columns, Losses& losses);

  std::optional<Batch> next() override;

 private:
  static constexpr int64_t kFirstFetchRows = 64;

  std::optional<Operation> operation_;  // Until the last row.
  Columns columns_;
  Losses& losses_;
  int64_t fetch_rows_ = kFirstFetchRows;
};

// The columns of a result. `zone` shows its instants.
Columns columns_of(Operation& operation, const std::string& zone);

// A whole result, as text.
QueryResult read_as_text(Operation& operation);

}  // namespace ladle::hive2
