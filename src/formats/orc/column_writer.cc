#include "formats/orc/column_writer.h"

#include <arrow/array/data.h>
#include <arrow/type.h>

#include <algorithm>

#include "core/calendar.h"

namespace ladle::orc_writing {
namespace {

using arrow::Type;
using Form = Stream::Form;

std::vector<std::pair<StreamKind, Form>> streams_of(Type::type type) {
  using enum StreamKind;
  switch (type) {
    case Type::STRUCT:
      return {};
    case Type::BOOL:
      return {{data, Form::bits}};
    case Type::INT8:
      return {{data, Form::bytes}};
    case Type::FLOAT:
    case Type::DOUBLE:
      return {{data, Form::raw}};
    case Type::STRING:
    case Type::BINARY:
      return {{data, Form::raw}, {length, Form::unsigned_numbers}};
    case Type::DECIMAL128:
      return {{data, Form::raw}, {secondary, Form::signed_numbers}};
    case Type::TIMESTAMP:
      return {{data, Form::signed_numbers}, {secondary, Form::unsigned_numbers}};
    case Type::LIST:
    case Type::MAP:
      return {{length, Form::unsigned_numbers}};
    default:
      return {{data, Form::signed_numbers}};
  }
}

// The low three bits count the trailing zeros that are left out, less one.
int64_t encode_nanos(int64_t micros) {
  if (micros == 0) return 0;
  int64_t zeros = 3;
  for (; micros % 10 == 0; micros /= 10) ++zeros;
  return micros << 3 | (zeros - 1);
}

// Most comparisons end at the first byte, and so need no call.
[[gnu::always_inline]] inline bool precedes(std::string_view a, std::string_view b) {
  if (!a.empty() && !b.empty() && a[0] != b[0]) return static_cast<uint8_t>(a[0]) < static_cast<uint8_t>(b[0]);
  return a.size() <= 1 || b.size() <= 1 ? a.size() < b.size() : a < b;
}

}  // namespace

ColumnWriter::ColumnWriter(TypePtr type, Compressor& compressor)
    : type_(std::move(type)), compressor_(&compressor), present_(Form::bits, compressor) {
  for (const auto& [kind, form] : streams_of(type_->id())) streams_.emplace_back(kind, Stream(form, compressor));
  // ORC has no node for a map's entries.
  const arrow::DataType& parent = type_->id() == Type::MAP ? *type_->field(0)->type() : *type_;
  for (const auto& field : parent.fields()) children_.emplace_back(field->type(), compressor);
}

void ColumnWriter::list(std::vector<ColumnWriter*>& writers) {
  writers.push_back(this);
  for (ColumnWriter& child : children_) child.list(writers);
}

void ColumnWriter::add(const arrow::ArrayData& array, int64_t begin, int64_t end) {
  const ColumnView view(array);
  while (begin < end) {
    int64_t next_null = view.may_have_nulls() ? begin : end;
    while (next_null < end && !view.is_null(next_null)) ++next_null;
    present_.add_ones(next_null - begin);
    if (next_null > begin) add_values(array, view, begin, next_null);
    for (begin = next_null; begin < end && view.is_null(begin); ++begin) present_.add_bit(false);
    statistics().has_null |= next_null < end;
  }
  present_.settle();
  for (auto& [kind, stream] : streams_) stream.settle();
}

void ColumnWriter::add_values(const arrow::ArrayData& array, const ColumnView& view, int64_t begin, int64_t end) {
  statistics().count += end - begin;
  switch (view.type()) {
    case Type::STRUCT:
      for (size_t i = 0; i < children_.size(); ++i) {
        children_[i].add(*array.child_data[i], array.offset + begin, array.offset + end);
      }
      return;
    case Type::LIST:
      add_lengths(view, begin, end);
      return children_[0].add(*array.child_data[0], view.offsets()[begin], view.offsets()[end]);
    case Type::MAP: {
      add_lengths(view, begin, end);
      const arrow::ArrayData& entries = *array.child_data[0];
      for (size_t i = 0; i < children_.size(); ++i) {
        children_[i].add(*entries.child_data[i], entries.offset + view.offsets()[begin],
                         entries.offset + view.offsets()[end]);
      }
      return;
    }
    case Type::BOOL:
      for (int64_t row = begin; row < end; ++row) {
        streams_[0].second.add_bit(view.boolean(row));
        statistics().sum += view.boolean(row) ? 1 : 0;
      }
      return;
    case Type::INT8:
      for (int64_t row = begin; row < end; ++row) {
        streams_[0].second.bytes().append(view.value<char>(row));
        statistics().add_bounds(view.integer(row), view.integer(row));
        statistics().sum += view.integer(row);
      }
      return;
    case Type::FLOAT:
      return add_reals<float>(view, begin, end);
    case Type::DOUBLE:
      return add_reals<double>(view, begin, end);
    case Type::STRING:
    case Type::BINARY:
      return add_strings(view, begin, end);
    case Type::DECIMAL128:
      return add_decimals(view, begin, end);
    case Type::TIMESTAMP:
      return add_timestamps(view, begin, end);
    default:
      return add_numbers(streams_[0].second, begin, end, [view](int64_t row) { return view.integer(row); });
  }
}

template <typename ValueAt>
void ColumnWriter::add_numbers(Stream& stream, int64_t begin, int64_t end, ValueAt value_at) {
  std::vector<int64_t>& numbers = stream.numbers();
  numbers.resize(numbers.size() + (end - begin));
  int64_t* out = numbers.data() + numbers.size() - (end - begin);
  int64_t least = INT64_MAX;
  int64_t greatest = INT64_MIN;
  Int128 sum = 0;
  for (int64_t row = begin; row < end; ++row) {
    const int64_t value = *out++ = value_at(row);
    least = std::min(least, value);
    greatest = std::max(greatest, value);
    sum += value;
  }
  statistics().add_bounds(least, greatest);
  statistics().sum += sum;
}

void ColumnWriter::add_lengths(const ColumnView& view, int64_t begin, int64_t end) {
  add_numbers(streams_.back().second, begin, end,
              [offsets = view.offsets()](int64_t row) { return offsets[row + 1] - offsets[row]; });
}

void ColumnWriter::add_strings(const ColumnView& view, int64_t begin, int64_t end) {
  streams_[0].second.bytes().append(view.bytes(begin, end));
  add_lengths(view, begin, end);
  if (view.type() == Type::BINARY) return;
  std::string_view least = view.bytes(begin);
  std::string_view greatest = least;
  for (int64_t row = begin + 1; row < end; ++row) {
    const std::string_view text = view.bytes(row);
    if (precedes(text, least)) least = text;
    if (precedes(greatest, text)) greatest = text;
  }
  statistics().add_text_bounds(least, greatest);
}

void ColumnWriter::add_decimals(const ColumnView& view, int64_t begin, int64_t end) {
  constexpr int64_t kMostBytes = 19;
  ByteBuffer& bytes = streams_[0].second.bytes();
  char* out = bytes.reserve(kMostBytes * (end - begin));
  auto least = view.value<Int128>(begin);
  Int128 greatest = least;
  for (int64_t row = begin; row < end; ++row) {
    const auto value = view.value<Int128>(row);
    const auto narrow = static_cast<int64_t>(value);
    out = narrow == value ? put_varint(out, zigzag(narrow))
                          : put_varint(out, (static_cast<UInt128>(value) << 1) ^ static_cast<UInt128>(value >> 127));
    least = std::min(least, value);
    greatest = std::max(greatest, value);
  }
  bytes.commit(out);
  std::vector<int64_t>& scales = streams_[1].second.numbers();
  scales.insert(scales.end(), end - begin, view.scale());
  statistics().add_bounds(least, greatest);
}

void ColumnWriter::add_timestamps(const ColumnView& view, int64_t begin, int64_t end) {
  constexpr int64_t kStartOf2015 = 1'420'070'400;
  for (int64_t row = begin; row < end; ++row) {
    const auto value = view.value<int64_t>(row);
    const int64_t seconds = floor_divide(value, kMicrosPerSecond);
    const int64_t micros = value - seconds * kMicrosPerSecond;
    // Readers expect Java's habit of rounding milliseconds towards 1970.
    streams_[0].second.numbers().push_back(seconds - kStartOf2015 + (seconds < 0 && micros >= 1000 ? 1 : 0));
    streams_[1].second.numbers().push_back(encode_nanos(micros));
    statistics().add_bounds(value, value);
  }
}

template <typename Real>
void ColumnWriter::add_reals(const ColumnView& view, int64_t begin, int64_t end) {
  for (int64_t row = begin; row < end; ++row) {
    const auto value = view.value<Real>(row);
    streams_[0].second.bytes().append({reinterpret_cast<const char*>(&value), sizeof(value)});
    statistics().add_real(value);
  }
}

void ColumnWriter::start_group() {
  Group& group = groups_.emplace_back();
  present_.mark(group.present);
  for (auto& [kind, stream] : streams_) stream.mark(group.values);
}

size_t ColumnWriter::size() const {
  size_t bytes = present_.size();
  for (const auto& [kind, stream] : streams_) bytes += stream.size();
  return bytes;
}

StripeColumn ColumnWriter::finish_stripe() {
  StripeColumn column;
  for (const Group& group : groups_) column.statistics.add(group.statistics);
  std::vector<std::string> present = present_.finish();
  if (column.statistics.has_null) column.streams.emplace_back(StreamKind::present, std::move(present));
  for (auto& [kind, stream] : streams_) column.streams.emplace_back(kind, stream.finish());
  ProtoMessage index;
  for (const Group& group : std::exchange(groups_, {})) {
    Positions positions = column.statistics.has_null ? group.present : Positions();
    positions.insert(positions.end(), group.values.begin(), group.values.end());
    index.message(1, ProtoMessage().numbers(1, positions).message(2, group.statistics.to_message(*type_)));
  }
  column.index = compressor_->frame(index.bytes());
  return column;
}

}  // namespace ladle::orc_writing
