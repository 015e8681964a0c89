#pragma once

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "core/column.h"
#include "formats/format.h"
#include "transfer/input_files.h"

namespace ladle {

// How strictly a file's fields must match the columns that it is read for.
enum class Matching : uint8_t {
  all_fields,      // Every field must have a column.
  chosen_columns,  // The user listed the columns: each must have a field, and other fields are passed over.
  table,           // A table's files may be older or newer than its definition.
};

// Where one file has each column.
struct FileLayout {
  struct Absent {};
  using Place = std::variant<Absent, size_t /* a field */, std::optional<std::string> /* a partition's value */>;

  std::vector<Place> places;
  size_t field_count = 0;  // That its records should have.

  static FileLayout of(const InputFile& file, const FileScan& scan, const Columns& columns, Matching matching);
};

}  // namespace ladle
