#include "formats/orc/streams.h"

#include <arrow/util/compression.h>

#include <algorithm>
#include <span>
#include <utility>

#include "core/arrow_status.h"
#include "formats/orc/protobuf.h"

namespace ladle::orc_writing {
namespace {

// A header byte announces either a run, by its length less the least, or a list of single values, by minus its length.
constexpr size_t kShortestRun = 3;
constexpr size_t kLongestRun = 127 + kShortestRun;
constexpr size_t kLongestList = 128;

// `run_length(at)` measures the run that starts there, and `put_run` writes what follows its header.
template <typename RunLength, typename PutRun, typename PutValue>
char* put_runs(char* out, size_t count, RunLength run_length, PutRun put_run, PutValue put_value) {
  char* list = nullptr;
  for (size_t at = 0; at < count;) {
    if (const size_t length = at + kShortestRun <= count ? run_length(at, std::min(kLongestRun, count - at)) : 0;
        length >= kShortestRun) {
      *out++ = static_cast<char>(length - kShortestRun);
      out = put_run(out, at);
      at += length;
      list = nullptr;
      continue;
    }
    if (!list || static_cast<uint8_t>(*list) == 256 - kLongestList) *(list = out++) = 0;
    --*list;
    out = put_value(out, at++);
  }
  return out;
}

char* put_bytes(char* out, std::string_view bytes) {
  const auto run_length = [&](size_t at, size_t most) {
    size_t length = 1;
    while (length < most && bytes[at + length] == bytes[at]) ++length;
    return length;
  };
  const auto put = [&](char* to, size_t at) {
    *to = bytes[at];
    return to + 1;
  };
  return put_runs(out, bytes.size(), run_length, put, put);
}

// A run of numbers may rise or fall by a step that fits a byte.
char* put_numbers(char* out, std::span<const int64_t> numbers, bool is_signed) {
  const auto step_at = [&](size_t at) {
    int64_t step = 0;
    return __builtin_sub_overflow(numbers[at + 1], numbers[at], &step) ? INT64_MAX : step;
  };
  const auto run_length = [&](size_t at, size_t most) -> size_t {
    const int64_t step = step_at(at);
    if (step != step_at(at + 1) || !std::in_range<int8_t>(step)) return 0;
    size_t length = kShortestRun;
    while (length < most && step_at(at + length - 1) == step) ++length;
    return length;
  };
  const auto put_value = [&](char* to, size_t at) {
    return put_varint(to, is_signed ? zigzag(numbers[at]) : static_cast<uint64_t>(numbers[at]));
  };
  const auto put_run = [&](char* to, size_t at) {
    *to = static_cast<char>(step_at(at));
    return put_value(to + 1, at);
  };
  return put_runs(out, numbers.size(), run_length, put_run, put_value);
}

}  // namespace

uint64_t Compressor::kind_of(Codec codec) {
  switch (codec) {
    case Codec::none:
      return 0;
    case Codec::gzip:
    case Codec::deflate:
      return 1;
    case Codec::snappy:
      return 2;
    case Codec::lz4:
      return 4;
    case Codec::zstd:
      return 5;
    default:
      fail("ORC cannot be compressed with {}; use snappy, zlib, zstd or lz4", name_of(codec));
  }
}

Compressor::Compressor(Codec codec) : library_(make_block_codec(codec)) {}

Compressor::~Compressor() = default;

std::string Compressor::frame(std::string_view bytes) {
  if (is_idle()) return std::string(bytes);
  std::string framed;
  for (size_t at = 0; at < bytes.size(); at += kChunkBytes) {
    const std::string_view chunk = bytes.substr(at, kChunkBytes);
    scratch_.clear();
    compress_block(*library_, chunk, scratch_);
    const bool stays_plain = scratch_.size() >= chunk.size();
    const std::string_view stored = stays_plain ? chunk : scratch_.view();
    const auto header = static_cast<uint32_t>(2 * stored.size() + (stays_plain ? 1 : 0));
    framed.append(reinterpret_cast<const char*>(&header), 3).append(stored);
  }
  return framed;
}

void Stream::end_byte() {
  bytes_.append(static_cast<char>(std::exchange(bits_, 0)));
  bit_count_ = 0;
}

void Stream::add_ones(int64_t count) {
  for (; count > 0 && bit_count_ > 0; --count) add_bit(true);
  bytes_.commit(std::fill_n(bytes_.reserve(count / 8), count / 8, '\xFF'));
  for (count %= 8; count > 0; --count) add_bit(true);
}

void Stream::encode() {
  constexpr size_t kMostBytesPerNumber = 11;
  char* out = encoded_.reserve(2 * bytes_.size() + kMostBytesPerNumber * numbers_.size());
  out = put_bytes(out, bytes_.view());
  encoded_.commit(put_numbers(out, numbers_, form_ == Form::signed_numbers));
  bytes_.clear();
  numbers_.clear();
  frame(encoded_.size() / kChunkBytes * kChunkBytes);
}

void Stream::frame(size_t count) {
  if (count == 0) return;
  framed_bytes_ += framed_.emplace_back(compressor_->frame(encoded_.view().substr(0, count))).size();
  const size_t rest = encoded_.size() - count;
  std::memmove(encoded_.data(), encoded_.data() + count, rest);
  encoded_.commit(encoded_.data() + rest);
}

void Stream::settle() {
  constexpr size_t kEnoughValues = 1024;
  if (bytes_.size() + numbers_.size() >= kEnoughValues || encoded_.size() >= kChunkBytes) encode();
}

// A position is a chunk and an offset in it, then how many values of a run to pass, then how many bits of a byte.
void Stream::mark(Positions& positions) {
  encode();
  if (compressor_->is_idle()) {
    positions.push_back(size());
  } else {
    positions.insert(positions.end(), {framed_bytes_, encoded_.size()});
  }
  if (form_ != Form::raw) positions.push_back(0);
  if (form_ == Form::bits) positions.push_back(bit_count_);
}

std::vector<std::string> Stream::finish() {
  if (bit_count_ > 0) end_byte();
  encode();
  frame(encoded_.size());
  framed_bytes_ = 0;
  return std::exchange(framed_, {});
}

}  // namespace ladle::orc_writing
