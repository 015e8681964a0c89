#include <arrow/array/array_base.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/exception.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/arrow_status.h"
#include "formats/columnar.h"
#include "formats/format.h"
#include "formats/parquet/foreign_types.h"
#include "formats/parquet/writer.h"

namespace ladle {
namespace {

bool has_int96(const parquet::FileMetaData& metadata) {
  for (int i = 0; i < metadata.num_columns(); ++i) {
    if (metadata.schema()->Column(i)->physical_type() == parquet::Type::INT96) return true;
  }
  return false;
}

// Hive's own rules for reading, with Spark's marks for its calendar.
ForeignConventions conventions_of(const parquet::FileMetaData& metadata) {
  const auto value_of = [&](std::string_view key) -> std::optional<std::string> {
    const auto& pairs = metadata.key_value_metadata();
    return pairs && pairs->Contains(key) ? std::optional(unwrap(pairs->Get(key))) : std::nullopt;
  };
  const auto spark_version = value_of("org.apache.spark.version");
  ForeignConventions conventions;
  conventions.julian_days = value_of("writer.date.proleptic") == "false" ||
                            value_of("org.apache.spark.legacyDateTime") ||
                            (spark_version && spark_version->starts_with("2."));
  if (has_int96(metadata)) {
    if (const auto zone = value_of("writer.time.zone")) {
      conventions.shifted_from = TimeZone::named(*zone);
    } else if (metadata.created_by().starts_with("parquet-mr")) {
      conventions.shifted_from = TimeZone::local();
    }
  }
  return conventions;
}

void collect_leaves(const parquet::arrow::SchemaField& field, std::vector<int>& leaves) {
  if (field.is_leaf()) leaves.push_back(field.column_index);
  for (const auto& child : field.children) collect_leaves(child, leaves);
}

struct ParquetFile {
  Location location;
  std::shared_ptr<parquet::FileMetaData> metadata;
  ForeignConventions conventions;
  std::vector<RowGroup> groups;

  std::unique_ptr<parquet::arrow::FileReader> open(int64_t batch_rows) const {
    parquet::ReaderProperties properties;
    properties.enable_buffered_stream();
    properties.set_buffer_size(256 << 10);
    properties.set_page_checksum_verification(true);
    parquet::ArrowReaderProperties arrow_properties;
    arrow_properties.set_batch_size(batch_rows);
    arrow_properties.set_pre_buffer(false);
    arrow_properties.set_arrow_extensions_enabled(false);
    // In nanoseconds, 64 bits reach only from 1677 to 2262.
    arrow_properties.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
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
    reader_ = file_->open(rows_per_batch(request_, bytes_per_row));
    std::vector<int> leaves;
    for (const size_t field : request_.fields) collect_leaves(reader_->manifest().schema_fields[field], leaves);
    batches_ = unwrap(reader_->GetRecordBatchReader(groups, leaves));
  }

  std::optional<Batch> next() override {
    return naming_file(file_->location, "Parquet", [&]() -> std::optional<Batch> {
      const std::shared_ptr<arrow::RecordBatch> rows = unwrap(batches_->Next());
      if (!rows && next_row_ != end_row_) fail("it holds fewer rows than its footer says");
      if (!rows) return std::nullopt;
      Batch batch{.rows = rows->num_rows()};
      for (int i = 0; i < rows->num_columns(); ++i) {
        const ProblemReporter reporter(losses_, batch.problems, request_.columns[i].name);
        batch.columns.push_back(to_native(rows->column_data(i), file_->conventions, reporter));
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
};

class ParquetScan final : public FileScan {
 public:
  explicit ParquetScan(const Location& location) {
    const auto file = std::make_shared<ParquetFile>(location);
    file->metadata = parquet::ReadMetaData(location.file_system().open(location.path()));
    file->conventions = conventions_of(*file->metadata);
    // An embedded Arrow schema would bring back its writer's dictionary, view and large types.
    file->metadata = without_arrow_schema(file->metadata);
    for (int i = 0; i < file->metadata->num_row_groups(); ++i) {
      const auto group = file->metadata->RowGroup(i);
      file->groups.push_back({group->num_rows(), group->total_byte_size()});
    }
    check(file->open(1)->GetSchema(&schema_));
    file_ = file;
  }

  std::vector<std::string> field_names() const override { return schema_->field_names(); }

  Columns typed_columns() const override {
    Columns columns;
    for (const auto& field : schema_->fields())
      columns.push_back({.name = field->name(), .type = native_type(field->type())});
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
  std::shared_ptr<arrow::Schema> schema_;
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

  std::unique_ptr<FileScan> open_scan(const Location& file, int64_t, const FormatSpec&) const override {
    return naming_file(file, "Parquet", [&] { return std::make_unique<ParquetScan>(file); });
  }
};

}  // namespace

const Format& parquet_format() {
  static const ParquetFormat format;
  return format;
}

}  // namespace ladle
