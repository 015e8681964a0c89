#include "formats/parquet/writer.h"

#include <arrow/array/data.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/byte_size.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/writer.h>
#include <parquet/properties.h>

#include <utility>

#include "core/arrow_status.h"
#include "formats/arrow_output.h"
#include "formats/cardinality.h"

namespace ladle {
namespace {

// Of values in memory. A row group is held, encoded, until it is complete, so this bounds a writer's memory.
constexpr int64_t kRowGroupBytes = 64 << 20;

arrow::Compression::type compression_of(const FormatSpec& spec) {
  switch (spec.codec.value_or(Codec::snappy)) {
    case Codec::none:
      return arrow::Compression::UNCOMPRESSED;
    case Codec::snappy:
      return arrow::Compression::SNAPPY;
    case Codec::gzip:
    case Codec::deflate:
      return arrow::Compression::GZIP;
    case Codec::zstd:
      return arrow::Compression::ZSTD;
    case Codec::lz4:
      return arrow::Compression::LZ4;
    default:
      fail("Parquet cannot be compressed with {}; use snappy, gzip, zstd or lz4",
           name_of(spec.codec.value_or(Codec::none)));
  }
}

class ParquetWriter final : public BatchWriter {
 public:
  ParquetWriter(FormatSpec spec, const Columns& columns, OutputFile& file)
      : spec_(std::move(spec)), stream_(as_arrow_stream(file)) {
    arrow::FieldVector fields;
    for (const Column& column : columns) fields.push_back(arrow::field(column.name, column.type));
    schema_ = arrow::schema(std::move(fields));
  }

  ~ParquetWriter() override { (void)stream_->Abort(); }

  void write(Batch& batch) override {
    if (!writer_) open(batch);
    if (group_bytes_ >= kRowGroupBytes) {
      check(writer_->NewBufferedRowGroup());
      group_bytes_ = 0;
    }
    const auto rows = arrow::RecordBatch::Make(schema_, batch.rows, batch.columns);
    group_bytes_ += unwrap(arrow::util::ReferencedBufferSize(*rows));
    check(writer_->WriteRecordBatch(*rows));
  }

  void finish() override {
    if (!writer_) open({});
    // Tells Hive not to shift old dates to the Julian calendar, nor wall-clock times to its own zone.
    check(writer_->AddKeyValueMetadata(
        arrow::key_value_metadata({"writer.date.proleptic", "writer.time.zone"}, {"true", "UTC"})));
    check(writer_->Close());
    check(stream_->Close());
  }

 private:
  // The first batch shows which columns a dictionary would serve.
  void open(const Batch& first) {
    parquet::WriterProperties::Builder properties;
    properties.compression(compression_of(spec_))
        ->max_row_group_length(INT64_MAX)
        ->write_batch_size(4096)
        ->disable_write_page_index()
        ->set_size_statistics_level(parquet::SizeStatisticsLevel::None);
    if (compression_of(spec_) == arrow::Compression::GZIP) properties.compression_level(6);
    // Version 1 dictionaries are the only ones that old Hive reads, but that version has no zone-less timestamps.
    if (spec_.for_hive_table) properties.version(parquet::ParquetVersion::PARQUET_1_0);
    for (size_t i = 0; i < first.columns.size(); ++i) {
      if (!repeats_often(*first.columns[i])) properties.disable_dictionary(schema_->field(static_cast<int>(i))->name());
    }
    parquet::ArrowWriterProperties::Builder arrow_properties;
    if (spec_.for_hive_table) arrow_properties.enable_deprecated_int96_timestamps();
    writer_ = unwrap(parquet::arrow::FileWriter::Open(*schema_, arrow::default_memory_pool(), stream_,
                                                      properties.build(), arrow_properties.build()));
  }

  FormatSpec spec_;
  std::shared_ptr<arrow::io::OutputStream> stream_;
  std::shared_ptr<arrow::Schema> schema_;
  std::unique_ptr<parquet::arrow::FileWriter> writer_;
  int64_t group_bytes_ = 0;
};

}  // namespace

void require_parquet_codec(const FormatSpec& spec) { compression_of(spec); }

std::unique_ptr<BatchWriter> open_parquet_writer(const FormatSpec& spec, const Columns& columns, OutputFile& file) {
  return std::make_unique<ParquetWriter>(spec, columns, file);
}

}  // namespace ladle
