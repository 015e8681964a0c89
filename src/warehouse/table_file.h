#pragma once

#include <memory>
#include <optional>
#include <string>

#include "catalog/definitions.h"
#include "formats/data_file.h"

namespace ladle {

// How a table's new files are written.
class TableFileFormat {
 public:
  // `codec` counts if the table names none. Throws if Hive would not show the rows of such files.
  TableFileFormat(const HiveTable& table, std::optional<Codec> codec, bool is_read_back = false);

  std::string suffix() const { return spec_.format->suffix(spec_); }

  // The writer takes the table's data columns. See create_data_file.
  std::unique_ptr<BatchWriter> create(const Location& file, Losses& losses, WrittenFile& result) const;

 private:
  FormatSpec spec_;
  Columns columns_;
  bool is_open_csv_;
  char csv_quote_ = 0;  // See catalog/plain_csv.h.
};

// Writes the batch, and throws at its first problem. For rows that no runner is watching.
void write_or_stop(BatchWriter& writer, Batch& batch, const Losses& losses);

}  // namespace ladle
