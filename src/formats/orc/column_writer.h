#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "core/column.h"
#include "core/column_view.h"
#include "formats/orc/statistics.h"
#include "formats/orc/streams.h"

namespace ladle::orc_writing {

enum class StreamKind : uint8_t { present = 0, data = 1, length = 2, secondary = 5, row_index = 6 };

// A column's share of a stripe.
struct StripeColumn {
  std::string index;
  std::vector<std::pair<StreamKind, std::vector<std::string>>> streams;
  Statistics statistics;
};

// Encodes one node of the schema, and through its children those below it.
class ColumnWriter {
 public:
  ColumnWriter(TypePtr type, Compressor& compressor);

  const arrow::DataType& type() const { return *type_; }
  const std::vector<ColumnWriter>& children() const { return children_; }
  // Adds this writer and those below it, in the order of their numbers in the file.
  void list(std::vector<ColumnWriter*>& writers);

  void add(const arrow::ArrayData& array, int64_t begin, int64_t end);

  // These leave the children to the caller.
  void start_group();
  size_t size() const;
  StripeColumn finish_stripe();

 private:
  struct Group {
    Positions present;  // Left out with their stream, if the stripe has no NULL.
    Positions values;
    Statistics statistics;
  };

  // The rest take a run of rows with no NULL.
  void add_values(const arrow::ArrayData& array, const ColumnView& view, int64_t begin, int64_t end);
  template <typename ValueAt>
  void add_numbers(Stream& stream, int64_t begin, int64_t end, ValueAt value_at);
  void add_lengths(const ColumnView& view, int64_t begin, int64_t end);
  void add_strings(const ColumnView& view, int64_t begin, int64_t end);
  void add_decimals(const ColumnView& view, int64_t begin, int64_t end);
  void add_timestamps(const ColumnView& view, int64_t begin, int64_t end);
  template <typename Real>
  void add_reals(const ColumnView& view, int64_t begin, int64_t end);

  Statistics& statistics() { return groups_.back().statistics; }

  TypePtr type_;
  Compressor* compressor_;
  Stream present_;
  std::vector<std::pair<StreamKind, Stream>> streams_;
  std::vector<Group> groups_;
  std::vector<ColumnWriter> children_;
};

}  // namespace ladle::orc_writing
