#include "formats/data_file.h"

#include <arrow/io/interfaces.h>
#include <fmt/format.h>
#include <xxhash.h>

#include <utility>

#include "core/arrow_status.h"
#include "core/bytes.h"

namespace ladle {
namespace {

class Checksum {
 public:
  Checksum() { XXH3_64bits_reset(state_.get()); }
  void add(std::string_view bytes) { XXH3_64bits_update(state_.get(), bytes.data(), bytes.size()); }
  std::string hex() const { return fmt::format("{:016x}", XXH3_64bits_digest(state_.get())); }

 private:
  std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state_{XXH3_createState(), XXH3_freeState};
};

class MeasuredFile final : public OutputFile {
 public:
  MeasuredFile(std::unique_ptr<OutputFile> file, WrittenFile& result) : file_(std::move(file)), result_(result) {}

  void write(std::string_view bytes) override {
    checksum_.add(bytes);
    file_->write(bytes);
    result_.bytes += static_cast<int64_t>(bytes.size());
  }

  void close() override {
    file_->close();
    result_.checksum = checksum_.hex();
  }

 private:
  std::unique_ptr<OutputFile> file_;
  WrittenFile& result_;
  Checksum checksum_;
};

class DataFileWriter final : public BatchWriter {
 public:
  DataFileWriter(const Location& file, const FormatSpec& spec, const Columns& columns, Losses& losses,
                 WrittenFile& result)
      : result_(result),
        file_(file.file_system().create(file.path()), result),
        encoder_(spec.format->open_writer(spec, columns, file_, losses)) {}

  void write(Batch& batch) override {
    encoder_->write(batch);
    result_.rows += batch.rows;
  }

  void finish() override {
    encoder_->finish();
    file_.close();
  }

 private:
  WrittenFile& result_;
  MeasuredFile file_;
  std::unique_ptr<BatchWriter> encoder_;
};

}  // namespace

std::unique_ptr<BatchWriter> create_data_file(const Location& file, const FormatSpec& spec, const Columns& columns,
                                              Losses& losses, WrittenFile& result) {
  result = {.name = file.name()};
  return std::make_unique<DataFileWriter>(file, spec, columns, losses, result);
}

std::unique_ptr<OutputFile> measure_output(std::unique_ptr<OutputFile> file, WrittenFile& result) {
  return std::make_unique<MeasuredFile>(std::move(file), result);
}

std::string checksum_of(const Location& file) {
  constexpr int64_t kPieceBytes = 256 << 10;
  const auto input = file.file_system().open(file.path());
  Checksum checksum;
  ByteBuffer buffer;
  char* const piece = buffer.reserve(kPieceBytes);
  while (const int64_t size = unwrap(input->Read(kPieceBytes, piece))) checksum.add({piece, static_cast<size_t>(size)});
  return checksum.hex();
}

std::string checksum_of(std::string_view bytes) {
  Checksum checksum;
  checksum.add(bytes);
  return checksum.hex();
}

}  // namespace ladle
