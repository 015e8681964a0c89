#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <string>
#include <thread>

namespace ladle {

// While it lives, shows a bar on a terminal, and elsewhere logs a line now and then.
class Progress {
 public:
  // `expected_rows` is an estimate, or 0.
  explicit Progress(int64_t expected_rows);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void add(int64_t rows) { rows_.fetch_add(rows, std::memory_order_relaxed); }
  int64_t rows() const { return rows_; }

 private:
  std::string describe(bool with_bar) const;

  int64_t expected_rows_;
  bool on_terminal_;
  std::atomic<int64_t> rows_ = 0;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::jthread reporter_;
};

}  // namespace ladle
