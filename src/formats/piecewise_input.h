#pragma once

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace ladle {

// A stream that decodes another, one piece at a time.
class PiecewiseInput : public arrow::io::InputStream {
 public:
  arrow::Result<int64_t> Read(int64_t bytes, void* out) override {
    if (unread_.empty()) {
      ARROW_ASSIGN_OR_RAISE(unread_, next_piece(*input_));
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

 protected:
  explicit PiecewiseInput(std::shared_ptr<arrow::io::InputStream> input) : input_(std::move(input)) {}

  // Empty only at the end. It must last until the next call.
  virtual arrow::Result<std::string_view> next_piece(arrow::io::InputStream& input) = 0;

 private:
  std::shared_ptr<arrow::io::InputStream> input_;
  std::string_view unread_;
};

}  // namespace ladle
