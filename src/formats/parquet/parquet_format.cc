#include <arrow/array/array_base.h>
#include <arrow/array/data.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/column_page.h>
#include <parquet/column_reader.h>
#include <parquet/exception.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/arrow_status.h"
#include "core/value_format.h"
#include "formats/columnar.h"
#include "formats/foreign_types.h"
#include "formats/format.h"
#include "formats/limits.h"
#include "formats/parquet/writer.h"

namespace ladle {
namespace {

void collect_leaves(const parquet::arrow::SchemaField& field, std::vector<int>& leaves) {
  if (field.is_leaf()) leaves.push_back(field.column_index);
  for (const auto& child : field.children) collect_leaves(child, leaves);
}

// One of the file's top-level fields.
struct ParquetField {
  std::vector<int> leaves;
  bool has_int96 = false;
  TypePtr type;  // As the library gives it, with a zone added if it is known to hold instants.
  ForeignConventions conventions;
};

// INT96 does not say what its times mean. Hive's own rules apply, except that outside a table Spark's are instants.
ParquetField describe_field(const parquet::FileMetaData& metadata, const parquet::arrow::SchemaField& schema,
                            bool in_hive_table) {
  const auto value_of = [&](std::string_view key) -> std::optional<std::string> {
    const auto& pairs = metadata.key_value_metadata();
    return pairs && pairs->Contains(key) ? std::optional(unwrap(pairs->Get(key))) : std::nullopt;
  };
  ParquetField field{.type = schema.field->type()};
  collect_leaves(schema, field.leaves);
  field.has_int96 = std::ranges::any_of(
      field.leaves, [&](int leaf) { return metadata.schema()->Column(leaf)->physical_type() == parquet::Type::INT96; });
  const auto spark_version = value_of("org.apache.spark.version");
  field.conventions.julian_days = value_of("writer.date.proleptic") == "false" ||
                                  value_of("org.apache.spark.legacyDateTime") ||
                                  (spark_version && spark_version->starts_with("2."));
  if (!field.has_int96) return field;
  if (const auto zone = value_of("writer.time.zone")) {
    field.conventions.shifted_from = TimeZone::named(*zone);
  } else if (spark_version && schema.is_leaf() && !in_hive_table) {
    field.type = instant_type("UTC");
  } else if (metadata.created_by().starts_with("parquet-mr")) {
    field.conventions.shifted_from = TimeZone::local();
  }
  return field;
}

// `nanos` is the same INT96 column in nanoseconds. Those overflow outside 1677 to 2262, but the low digits still tell.
void report_dropped_nanos(const arrow::ArrayData& micros, const arrow::ArrayData& nanos,
                          const ProblemReporter& reporter) {
  const ColumnView coarse(micros);
  const ColumnView fine(nanos);
  const bool has_offsets = coarse.type() == arrow::Type::LIST || coarse.type() == arrow::Type::MAP;
  for (size_t i = 0; i < micros.child_data.size(); ++i) {
    report_dropped_nanos(*micros.child_data[i], *nanos.child_data[i],
                         has_offsets ? reporter.for_elements(coarse.offsets(), coarse.rows()) : reporter);
  }
  if (coarse.type() != arrow::Type::TIMESTAMP || micros.type->Equals(*nanos.type)) return;
  for (int64_t row = 0; row < coarse.rows(); ++row) {
    if (coarse.is_null(row) || fine.value<uint64_t>(row) == coarse.value<uint64_t>(row) * 1000) continue;
    reporter.report(row, Loss::rounding, display_text(micros, row), "has further digits, finer than a microsecond");
  }
}

// A row group's size counts a string in a dictionary once, but a batch holds it for each row. Only a large dictionary
// is worth reading for that, and only if `batch_rows` copies of it could matter.
int64_t dictionary_bytes_per_row(parquet::RowGroupReader& group, const std::vector<int>& leaves, int64_t batch_rows) {
  constexpr int64_t kLeastStoredBytes = 256;
  constexpr int64_t kHarmlessBytes = 4 << 20;
  const int64_t copies = std::min(batch_rows, group.metadata()->num_rows());
  if (copies <= 1) return 0;
  int64_t bytes = 0;
  for (const int leaf : leaves) {
    const auto chunk = group.metadata()->ColumnChunk(leaf);
    if (chunk->type() != parquet::Type::BYTE_ARRAY || !chunk->has_dictionary_page() ||
        chunk->total_uncompressed_size() < kHarmlessBytes / copies ||
        std::max<int64_t>(chunk->data_page_offset(), 0) - kLeastStoredBytes < chunk->dictionary_page_offset()) {
      continue;
    }
    const auto pages = group.GetColumnPageReader(leaf);
    if (const auto page = pages->NextPage(); page && page->type() == parquet::PageType::DICTIONARY_PAGE)
      bytes += page->size() / std::max(static_cast<const parquet::DictionaryPage&>(*page).num_values(), 1);
  }
  return bytes;
}

struct ParquetFile {
  Location location;
  std::shared_ptr<parquet::FileMetaData> metadata;
  std::vector<ParquetField> fields;
  std::vector<RowGroup> groups;

  std::unique_ptr<parquet::arrow::FileReader> open(int64_t batch_rows,
                                                   arrow::TimeUnit::type int96_unit = arrow::TimeUnit::MICRO) const {
    parquet::ReaderProperties properties;
    properties.enable_buffered_stream();
    // Each column has such a buffer.
    properties.set_buffer_size(std::clamp((16 << 20) / std::max(metadata->num_columns(), 1), 16 << 10, 256 << 10));
    properties.set_page_checksum_verification(true);
    parquet::ArrowReaderProperties arrow_properties;
    arrow_properties.set_batch_size(batch_rows);
    arrow_properties.set_pre_buffer(false);
    arrow_properties.set_arrow_extensions_enabled(false);
    arrow_properties.set_coerce_int96_timestamp_unit(int96_unit);
    parquet::arrow::FileReaderBuilder builder;
    check(builder.Open(location.file_system().open(location.path()), properties, metadata));
    return unwrap(builder.properties(arrow_properties)->Build());
  }
};

class ParquetReader final : public BatchReader {
 public:
  ParquetReader(std::shared_ptr<const ParquetFile> file, const FileRange& range, ReadRequest request, Losses& losses)
      : file_(std::move(file)),
        request_(std::move(request)),
        losses_(losses),
        next_row_(rows_before(file_->groups, range.begin)),
        end_row_(next_row_ + range.estimated_rows) {
    std::vector<int> groups(range.end - range.begin);
    std::iota(groups.begin(), groups.end(), range.begin);
    int64_t bytes_per_row = 0;
    for (const int index : groups) {
      const auto group = file_->metadata->RowGroup(index);
      bytes_per_row = std::max(bytes_per_row, group->total_byte_size() / std::max<int64_t>(group->num_rows(), 1));
    }
    std::vector<int> leaves;
    std::vector<int> int96_leaves;
    for (const size_t index : request_.fields) {
      const ParquetField& field = file_->fields[index];
      leaves.insert(leaves.end(), field.leaves.begin(), field.leaves.end());
      if (field.has_int96) int96_leaves.insert(int96_leaves.end(), field.leaves.begin(), field.leaves.end());
    }
    reader_ = file_->open(1);
    bytes_per_row += dictionary_bytes_per_row(*reader_->parquet_reader()->RowGroup(groups.front()), leaves,
                                              rows_per_batch(request_, bytes_per_row));
    const int64_t batch_rows = rows_per_batch(request_, bytes_per_row);
    reader_->set_batch_size(batch_rows);
    batches_ = unwrap(reader_->GetRecordBatchReader(groups, leaves));
    if (int96_leaves.empty()) return;
    nanos_reader_ = file_->open(batch_rows, arrow::TimeUnit::NANO);
    nanos_batches_ = unwrap(nanos_reader_->GetRecordBatchReader(groups, int96_leaves));
  }

  std::optional<Batch> next() override {
    return naming_file(file_->location, "Parquet", [&]() -> std::optional<Batch> {
      const std::shared_ptr<arrow::RecordBatch> rows = unwrap(batches_->Next());
      if (!rows && next_row_ != end_row_) fail("it holds fewer rows than its footer says");
      if (!rows) return std::nullopt;
      // Of a damaged file, the library may give columns of different lengths.
      check(rows->Validate());
      Batch batch{.rows = rows->num_rows()};
      const std::shared_ptr<arrow::RecordBatch> nanos = nanos_batches_ ? unwrap(nanos_batches_->Next()) : nullptr;
      if (nanos_batches_ && (!nanos || nanos->num_rows() != batch.rows)) fail("its columns differ in length");
      for (int i = 0, next_nanos = 0; i < rows->num_columns(); ++i) {
        const ParquetField& field = file_->fields[request_.fields[i]];
        const ProblemReporter reporter(losses_, batch.problems, request_.columns[i].name);
        const ArrayPtr array = rows->column_data(i)->Copy();
        if (field.has_int96) {
          report_dropped_nanos(*array, *nanos->column_data(next_nanos++), reporter);
          array->type = field.type;
        }
        batch.columns.push_back(to_native(array, field.conventions, reporter));
      }
      batch.origin = origin_by_row_number(batch, file_->location.to_string(), next_row_);
      next_row_ += batch.rows;
      return batch;
    });
  }

 private:
  std::shared_ptr<const ParquetFile> file_;
  ReadRequest request_;
  Losses& losses_;
  int64_t next_row_;
  int64_t end_row_;
  std::unique_ptr<parquet::arrow::FileReader> reader_;
  std::unique_ptr<arrow::RecordBatchReader> batches_;
  std::unique_ptr<parquet::arrow::FileReader> nanos_reader_;
  std::unique_ptr<arrow::RecordBatchReader> nanos_batches_;
};

class ParquetScan final : public FileScan {
 public:
  ParquetScan(const Location& location, bool in_hive_table) {
    const auto file = std::make_shared<ParquetFile>(location);
    file->metadata = parquet::ReadMetaData(location.file_system().open(location.path()));
    // An embedded Arrow schema would bring back its writer's dictionary, view and large types.
    file->metadata = without_arrow_schema(file->metadata);
    for (int i = 0; i < file->metadata->num_row_groups(); ++i) {
      const auto group = file->metadata->RowGroup(i);
      file->groups.push_back({group->num_rows(), group->total_byte_size()});
    }
    require_row_total(file->groups, file->metadata->num_rows());
    const auto reader = file->open(1);
    Columns stored;
    for (const auto& schema : reader->manifest().schema_fields) {
      names_.push_back(schema.field->name());
      file->fields.push_back(describe_field(*file->metadata, schema, in_hive_table));
      stored.push_back({.name = names_.back(), .type = schema.field->type()});
    }
    require_within_limits(stored);
    file_ = file;
  }

  std::vector<std::string> field_names() const override { return names_; }

  Columns typed_columns() const override {
    Columns columns;
    naming_file(file_->location, "Parquet", [&] {
      for (size_t i = 0; i < names_.size(); ++i)
        columns.push_back({.name = names_[i], .type = native_type(file_->fields[i].type)});
    });
    return columns;
  }

  std::vector<FileRange> split(int64_t bytes) const override { return split_row_groups(file_->groups, bytes); }

  std::unique_ptr<BatchReader> read(const FileRange& range, const ReadRequest& request, Losses& losses) const override {
    return naming_file(file_->location, "Parquet",
                       [&] { return std::make_unique<ParquetReader>(file_, range, request, losses); });
  }

 private:
  static std::shared_ptr<parquet::FileMetaData> without_arrow_schema(std::shared_ptr<parquet::FileMetaData> metadata) {
    if (const auto& pairs = metadata->key_value_metadata(); pairs && pairs->Contains("ARROW:schema")) {
      check(const_cast<arrow::KeyValueMetadata&>(*pairs).Delete("ARROW:schema"));
    }
    return metadata;
  }

  std::shared_ptr<const ParquetFile> file_;
  std::vector<std::string> names_;
};

class ParquetFormat final : public Format {
 public:
  std::string_view name() const override { return "parquet"; }

  std::string suffix(const FormatSpec& spec) const override {
    require_parquet_codec(spec);
    return ".parquet";
  }

  bool keeps_instants(const FormatSpec& spec) const override { return !spec.for_hive_table; }

  // A page header follows the magic, and starts with a byte that text would not hold. So a cut file is still ours.
  bool recognises(std::string_view head, std::string_view tail) const override {
    return head.starts_with("PAR1") && (tail.ends_with("PAR1") || head.substr(4).starts_with('\x15'));
  }

  std::unique_ptr<BatchWriter> open_writer(const FormatSpec& spec, const Columns& columns, OutputFile& file,
                                           Losses&) const override {
    return open_parquet_writer(spec, columns, file);
  }

  std::unique_ptr<FileScan> open_scan(const Location& file, int64_t, const FormatSpec& spec) const override {
    return naming_file(file, "Parquet", [&] { return std::make_unique<ParquetScan>(file, spec.for_hive_table); });
  }
};

}  // namespace

const Format& parquet_format() {
  static const ParquetFormat format;
  return format;
}

}  // namespace ladle
