#include "formats/hadoop_blocks.h"

#include <arpa/inet.h>
#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/util/compression.h>

#include <utility>

#include "core/arrow_status.h"
#include "core/bytes.h"

namespace ladle {
namespace {

uint8_t* as_unsigned(char* bytes) { return reinterpret_cast<uint8_t*>(bytes); }

class BlockWriter final : public OutputFile {
 public:
  BlockWriter(std::unique_ptr<arrow::util::Codec> codec, OutputFile& file) : codec_(std::move(codec)), file_(file) {}

  void write(std::string_view bytes) override {
    constexpr size_t kBlockBytes = 192 << 10;  // Compressed, it must fit the 256 KiB that Hadoop's reader has.
    for (size_t at = 0; at < bytes.size(); at += kBlockBytes) {
      const std::string_view block = bytes.substr(at, kBlockBytes);
      const auto* input = reinterpret_cast<const uint8_t*>(block.data());
      const int64_t room = codec_->MaxCompressedLen(std::ssize(block), input);
      char* const out = framed_.reserve(8 + room);
      const int64_t size = unwrap(codec_->Compress(std::ssize(block), input, room, as_unsigned(out + 8)));
      const uint32_t sizes[] = {htonl(block.size()), htonl(size)};
      std::memcpy(out, sizes, sizeof(sizes));
      file_.write({out, out + 8 + size});
    }
  }

  void close() override {}

 private:
  std::unique_ptr<arrow::util::Codec> codec_;
  OutputFile& file_;
  ByteBuffer framed_;
};

class BlockReader final : public arrow::io::InputStream {
 public:
  BlockReader(std::unique_ptr<arrow::util::Codec> codec, std::shared_ptr<arrow::io::InputStream> input)
      : codec_(std::move(codec)), input_(std::move(input)) {}

  arrow::Result<int64_t> Read(int64_t bytes, void* out) override {
    while (unread_.empty()) {
      ARROW_ASSIGN_OR_RAISE(const auto header, input_->Read(4));
      if (header->size() == 0) return 0;
      ARROW_RETURN_NOT_OK(read_block(*header));
    }
    const size_t count = unread_.copy(static_cast<char*>(out), bytes);
    unread_.remove_prefix(count);
    return static_cast<int64_t>(count);
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t bytes) override {
    std::string text(bytes, '\0');
    ARROW_ASSIGN_OR_RAISE(const int64_t count, Read(bytes, text.data()));
    return arrow::Buffer::FromString(text.substr(0, count));
  }

  arrow::Status Close() override { return input_->Close(); }
  arrow::Result<int64_t> Tell() const override { return input_->Tell(); }
  bool closed() const override { return input_->closed(); }

 private:
  static arrow::Result<int64_t> size_in(const arrow::Buffer& header) {
    const int64_t size = header.size() == 4 ? int64_t{ntohl(load<uint32_t>(header.data_as<char>()))} : -1;
    if (size < 0 || size > static_cast<int64_t>(kMaxValueBytes)) return damaged();
    return size;
  }

  static arrow::Status damaged() { return arrow::Status::IOError("it is cut short, or not in Hadoop's block format"); }

  arrow::Status read_block(const arrow::Buffer& header) {
    ARROW_ASSIGN_OR_RAISE(const int64_t size, size_in(header));
    char* const block = block_.reserve(size);
    for (int64_t filled = 0; filled < size;) {
      ARROW_ASSIGN_OR_RAISE(const auto chunk_header, input_->Read(4));
      ARROW_ASSIGN_OR_RAISE(const int64_t chunk_size, size_in(*chunk_header));
      ARROW_ASSIGN_OR_RAISE(const auto chunk, input_->Read(chunk_size));
      if (chunk->size() != chunk_size) return damaged();
      ARROW_ASSIGN_OR_RAISE(const int64_t count,
                            codec_->Decompress(chunk_size, chunk->data(), size - filled, as_unsigned(block + filled)));
      filled += count;
    }
    unread_ = {block, static_cast<size_t>(size)};
    return arrow::Status::OK();
  }

  std::unique_ptr<arrow::util::Codec> codec_;
  std::shared_ptr<arrow::io::InputStream> input_;
  ByteBuffer block_;
  std::string_view unread_;
};

}  // namespace

std::unique_ptr<OutputFile> write_hadoop_blocks(std::unique_ptr<arrow::util::Codec> codec, OutputFile& file) {
  return std::make_unique<BlockWriter>(std::move(codec), file);
}

std::shared_ptr<arrow::io::InputStream> read_hadoop_blocks(std::unique_ptr<arrow::util::Codec> codec,
                                                           std::shared_ptr<arrow::io::InputStream> input) {
  return std::make_shared<BlockReader>(std::move(codec), std::move(input));
}

}  // namespace ladle
