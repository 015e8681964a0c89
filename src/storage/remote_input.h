#pragma once

#include <arrow/io/interfaces.h>
#include <arrow/result.h>

#include <cstdint>
#include <memory>

namespace ladle {

// A file of known size, of which a store serves any range.
class RemoteInput : public arrow::io::RandomAccessFile {
 public:
  arrow::Result<int64_t> ReadAt(int64_t position, int64_t size, void* out) final;
  arrow::Result<std::shared_ptr<arrow::Buffer>> ReadAt(int64_t position, int64_t size) final;
  arrow::Result<int64_t> Read(int64_t size, void* out) final { return ReadAt(advance(size), size, out); }
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t size) final { return ReadAt(advance(size), size); }
  arrow::Result<int64_t> GetSize() final { return size_; }
  arrow::Result<int64_t> Tell() const final { return position_; }
  bool closed() const final { return closed_; }
  arrow::Status Seek(int64_t position) final;
  arrow::Status Close() final;

 protected:
  explicit RemoteInput(int64_t size) : size_(size) {}

  // Fills all of a range that lies within the file, or throws Error. Many threads may call it at once.
  virtual void read(int64_t position, int64_t size, char* out) = 0;
  // How much of a range lies within the file.
  int64_t available(int64_t position, int64_t size) const;

 private:
  int64_t advance(int64_t size);

  int64_t size_;
  int64_t position_ = 0;
  bool closed_ = false;
};

}  // namespace ladle
