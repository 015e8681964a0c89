// The framing that ladle puts around a library's codec: Hadoop's blocks, and Avro's.
#include <arrow/buffer.h>
#include <arrow/io/memory.h>

#include "formats/avro/block_codec.h"
#include "formats/codec.h"
#include "fuzzer.h"

namespace ladle {
namespace {

struct Memory final : OutputFile {
  std::string bytes;
  void write(std::string_view more) override { bytes += more; }
  void close() override {}
};

// Nothing if the stream is refused.
std::optional<std::string> read_stream(Codec codec, std::string stored) {
  const auto input =
      decompress_stream(codec, std::make_shared<arrow::io::BufferReader>(arrow::Buffer::FromString(std::move(stored))));
  for (std::string text;;) {
    const auto piece = input->Read(4096);
    if (!piece.ok()) return std::nullopt;
    if ((*piece)->size() == 0) return text;
    text += std::string_view(**piece);
  }
}

void fuzz_hadoop(Codec codec, const std::string& bytes, size_t cut) {
  read_stream(codec, bytes);
  Memory file;
  compress_stream(codec, file)->write(bytes);
  require(read_stream(codec, file.bytes) == bytes, "a stream reads back");
  if (cut < file.bytes.size()) require(!read_stream(codec, file.bytes.substr(0, cut)), "a cut block is refused");
}

void fuzz_avro(Codec codec, const std::string& bytes) {
  avro::BlockCodec blocks(codec);
  ByteBuffer out;
  blocks.decompress(blocks.compress(bytes), out);
  require(out.view() == bytes, "a block reads back");
  blocks.decompress(bytes, out);
}

}  // namespace

void fuzz(FuzzedDataProvider& input) {
  const Codec codec = input.PickValueInArray({Codec::snappy, Codec::lz4, Codec::deflate, Codec::bzip2, Codec::zstd});
  const size_t cut = input.ConsumeIntegralInRange<size_t>(1, 255);
  const std::string bytes = input.ConsumeRemainingBytesAsString();
  if (codec == Codec::snappy || codec == Codec::lz4) fuzz_hadoop(codec, bytes, cut);
  if (codec != Codec::lz4) fuzz_avro(codec, bytes);
}

}  // namespace ladle
