#pragma once

#include <arrow/util/type_fwd.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/bytes.h"
#include "formats/codec.h"

// The streams of an ORC stripe, in the run-length codes of file version 0.11, which every reader knows.
namespace ladle::orc_writing {

inline constexpr size_t kChunkBytes = 64 << 10;

using Positions = std::vector<uint64_t>;

class Compressor {
 public:
  explicit Compressor(Codec codec);
  ~Compressor();

  // The format's number for the codec. Throws if it has none.
  static uint64_t kind_of(Codec codec);

  bool is_idle() const { return !library_; }
  // Any number of bytes, as chunks with their headers.
  std::string frame(std::string_view bytes);

 private:
  std::unique_ptr<arrow::util::Codec> library_;
  ByteBuffer scratch_;
};

// Values are gathered in one of four forms, and encoded at a mark or when enough have come.
class Stream {
 public:
  enum class Form : uint8_t { raw, bits, bytes, unsigned_numbers, signed_numbers };

  Stream(Form form, Compressor& compressor) : form_(form), compressor_(&compressor) {}

  // For the raw form and for bytes.
  ByteBuffer& bytes() { return form_ == Form::raw ? encoded_ : bytes_; }
  std::vector<int64_t>& numbers() { return numbers_; }
  void add_bit(bool bit) {
    bits_ |= static_cast<uint8_t>(bit << (7 - bit_count_));
    if (++bit_count_ == 8) end_byte();
  }
  void add_ones(int64_t count);

  // Keeps what is gathered small. Call after adding.
  void settle();
  // Adds where a reader would find the next value.
  void mark(Positions& positions);
  size_t size() const { return framed_bytes_ + encoded_.size(); }
  // The stripe's bytes, in pieces. The stream starts again.
  std::vector<std::string> finish();

 private:
  void end_byte();
  void encode();
  void frame(size_t count);

  Form form_;
  Compressor* compressor_;
  std::vector<int64_t> numbers_;
  ByteBuffer bytes_;
  uint8_t bits_ = 0;
  int bit_count_ = 0;
  ByteBuffer encoded_;
  std::vector<std::string> framed_;
  size_t framed_bytes_ = 0;
};

}  // namespace ladle::orc_writing
