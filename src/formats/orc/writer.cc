#include "formats/orc/writer.h"

#include <arrow/array/data.h>
#include <arrow/type.h>

#include <algorithm>
#include <array>
#include <map>
#include <orc/Type.hh>
#include <utility>

#include "core/calendar.h"
#include "formats/orc/calendar_mark.h"
#include "formats/orc/column_writer.h"
#include "formats/timestamp_check.h"

// The ORC library's writer takes three times as long, mostly in its statistics. The numbers of fields here are those
// of the format's orc_proto.proto.
namespace ladle {
namespace {

using arrow::Type;
using orc_writing::ColumnWriter;
using orc_writing::Compressor;
using orc_writing::Statistics;
using orc_writing::StreamKind;
using orc_writing::StripeColumn;

constexpr std::string_view kMagic = "ORC";
constexpr int64_t kGroupRows = 10'000;
constexpr size_t kStripeBytes = 32 << 20;  // Compressed. A stripe is held until it is complete.

Codec codec_of(const FormatSpec& spec) { return spec.codec.value_or(Codec::snappy); }

// The format stores a negative time with a fraction one second up, which for this second reads as 1970.
bool is_in_last_second_of_1969(int64_t micros) { return micros < 0 && micros >= 1000 - kMicrosPerSecond; }

// `numbers` has each writer's number in the file.
ProtoMessage describe_type(const ColumnWriter& writer, const std::map<const ColumnWriter*, uint64_t>& numbers) {
  static const std::map<Type::type, orc::TypeKind> kinds = {
      {Type::BOOL, orc::BOOLEAN},        {Type::INT8, orc::BYTE},
      {Type::INT16, orc::SHORT},         {Type::INT32, orc::INT},
      {Type::INT64, orc::LONG},          {Type::FLOAT, orc::FLOAT},
      {Type::DOUBLE, orc::DOUBLE},       {Type::STRING, orc::STRING},
      {Type::BINARY, orc::BINARY},       {Type::DATE32, orc::DATE},
      {Type::TIMESTAMP, orc::TIMESTAMP}, {Type::DECIMAL128, orc::DECIMAL},
      {Type::LIST, orc::LIST},           {Type::MAP, orc::MAP},
      {Type::STRUCT, orc::STRUCT}};
  const arrow::DataType& type = writer.type();
  std::vector<uint64_t> children;
  for (const ColumnWriter& child : writer.children()) children.push_back(numbers.at(&child));
  ProtoMessage message = ProtoMessage().number(1, kinds.at(type.id())).numbers(2, children);
  if (type.id() == Type::STRUCT) {
    for (const auto& field : type.fields()) message.text(3, field->name());
  } else if (type.id() == Type::DECIMAL128) {
    const auto& decimal = static_cast<const arrow::DecimalType&>(type);
    message.number(5, decimal.precision()).number(6, decimal.scale());
  }
  return message;
}

TypePtr row_type(const Columns& columns) {
  arrow::FieldVector fields;
  for (const Column& column : columns) fields.push_back(arrow::field(column.name, column.type));
  return arrow::struct_(fields);
}

class OrcWriter final : public BatchWriter {
 public:
  OrcWriter(const FormatSpec& spec, const Columns& columns, OutputFile& file, Losses& losses)
      : codec_kind_(Compressor::kind_of(codec_of(spec))),
        compressor_(codec_of(spec)),
        type_(row_type(columns)),
        root_(type_, compressor_),
        file_(file),
        losses_(losses) {
    root_.list(writers_);
    statistics_.resize(writers_.size());
    put(kMagic);
  }

  void write(Batch& batch) override {
    for (int i = 0; i < type_->num_fields(); ++i) {
      report_timestamps(*batch.columns[i], is_in_last_second_of_1969,
                        ProblemReporter(losses_, batch.problems, type_->field(i)->name()),
                        "would read back one second late, as ORC does to the last second of 1969; use Parquet or text");
    }
    if (!batch.problems.empty()) return;
    const ArrayPtr rows = arrow::ArrayData::Make(type_, batch.rows, {nullptr}, batch.columns, /*null_count=*/0);
    for (int64_t begin = 0; begin < batch.rows;) {
      if (stripe_rows_ % kGroupRows == 0) std::ranges::for_each(writers_, &ColumnWriter::start_group);
      const int64_t count = std::min(batch.rows - begin, kGroupRows - stripe_rows_ % kGroupRows);
      root_.add(*rows, begin, begin + count);
      begin += count;
      stripe_rows_ += count;
    }
    size_t held = 0;
    for (const ColumnWriter* writer : writers_) held += writer->size();
    if (held >= kStripeBytes) write_stripe();
  }

  void finish() override {
    if (stripe_rows_ > 0) write_stripe();
    footer_.number(1, kMagic.size()).number(2, offset_).number(6, statistics_[0].count).number(8, kGroupRows);
    std::map<const ColumnWriter*, uint64_t> numbers;
    for (const ColumnWriter* writer : writers_) numbers.emplace(writer, numbers.size());
    for (size_t i = 0; i < writers_.size(); ++i) {
      footer_.message(4, describe_type(*writers_[i], numbers))
          .message(7, statistics_[i].to_message(writers_[i]->type()));
    }
    // Readers should take the file as they take the C++ library's, and its dates as Gregorian throughout.
    constexpr uint64_t kCppWriter = 1;
    constexpr uint64_t kCppWriterVersion = 6;
    footer_.number(9, kCppWriter).number(kFooterCalendar, kProlepticGregorian);

    const size_t metadata_bytes = put(compressor_.frame(metadata_.bytes()));
    ProtoMessage postscript;
    postscript.number(1, put(compressor_.frame(footer_.bytes())))
        .number(2, codec_kind_)
        .number(3, orc_writing::kChunkBytes);
    postscript.numbers(4, std::array<uint64_t, 2>{0, 11})
        .number(5, metadata_bytes)
        .number(6, kCppWriterVersion)
        .text(8000, kMagic);
    put(std::string(1, static_cast<char>(put(postscript.bytes()))));
    file_.write(pending_.view());
  }

 private:
  // Returns their number.
  size_t put(std::string_view bytes) {
    constexpr size_t kPieceBytes = 256 << 10;
    pending_.append(bytes);
    offset_ += bytes.size();
    if (pending_.size() >= kPieceBytes) {
      file_.write(pending_.view());
      pending_.clear();
    }
    return bytes.size();
  }

  // Every column's index, then every column's streams, then a footer that lists them.
  void write_stripe() {
    std::vector<StripeColumn> columns;
    columns.reserve(writers_.size());
    for (ColumnWriter* writer : writers_) columns.push_back(writer->finish_stripe());
    ProtoMessage footer;
    const auto list_stream = [&](StreamKind kind, size_t column, size_t bytes) {
      footer.message(1, ProtoMessage().number(1, static_cast<uint64_t>(kind)).number(2, column).number(3, bytes));
    };
    const uint64_t start = offset_;
    for (size_t i = 0; i < columns.size(); ++i) list_stream(StreamKind::row_index, i, put(columns[i].index));
    const uint64_t data_start = offset_;
    ProtoMessage statistics;
    for (size_t i = 0; i < columns.size(); ++i) {
      for (const auto& [kind, pieces] : columns[i].streams) {
        size_t bytes = 0;
        for (const std::string& piece : pieces) bytes += put(piece);
        list_stream(kind, i, bytes);
      }
      constexpr uint64_t kDirectEncoding = 0;
      footer.message(2, ProtoMessage().number(1, kDirectEncoding));
      statistics.message(1, columns[i].statistics.to_message(writers_[i]->type()));
      statistics_[i].add(columns[i].statistics);
    }
    metadata_.message(1, statistics);
    ProtoMessage stripe = ProtoMessage().number(1, start).number(2, data_start - start).number(3, offset_ - data_start);
    stripe.number(4, put(compressor_.frame(footer.text(3, "GMT").bytes()))).number(5, std::exchange(stripe_rows_, 0));
    footer_.message(3, stripe);
  }

  uint64_t codec_kind_;
  Compressor compressor_;
  TypePtr type_;
  ColumnWriter root_;
  std::vector<ColumnWriter*> writers_;
  OutputFile& file_;
  Losses& losses_;
  ByteBuffer pending_;
  uint64_t offset_ = 0;
  int64_t stripe_rows_ = 0;
  std::vector<Statistics> statistics_;
  ProtoMessage metadata_;  // Each stripe's statistics.
  ProtoMessage footer_;
};

}  // namespace

void require_orc_codec(const FormatSpec& spec) { Compressor::kind_of(codec_of(spec)); }

std::unique_ptr<BatchWriter> open_orc_writer(const FormatSpec& spec, const Columns& columns, OutputFile& file,
                                             Losses& losses) {
  return std::make_unique<OrcWriter>(spec, columns, file, losses);
}

}  // namespace ladle
