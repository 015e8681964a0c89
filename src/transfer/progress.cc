#include "transfer/progress.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>

#include "core/log.h"

namespace ladle {

using namespace std::chrono_literals;

Progress::Progress(int64_t expected_rows) : expected_rows_(expected_rows), on_terminal_(isatty(STDERR_FILENO) != 0) {
  reporter_ = std::jthread([this](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any sleeper;
    while (!sleeper.wait_for(lock, stop, on_terminal_ ? 100ms : 5000ms, [&] { return stop.stop_requested(); })) {
      if (on_terminal_) {
        log::show_status(describe(true));
      } else {
        log::info("ladle.Progress", "{}", describe(false));
      }
    }
  });
}

Progress::~Progress() {
  reporter_.request_stop();
  reporter_.join();
  if (on_terminal_) log::show_status("");
}

std::string Progress::describe(bool with_bar) const {
  constexpr int kBarWidth = 24;
  const auto rows = static_cast<double>(rows_);
  const double rate = rows / std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  std::string counts = fmt::format("{} rows, {:.0f} rows/s", fmt::group_digits(rows_.load()), rate);
  if (expected_rows_ == 0) return counts;
  // The total is an estimate, so the bar never claims the end.
  const double share = std::min(rows / static_cast<double>(expected_rows_), 0.99);
  const auto left = static_cast<int64_t>(share > 0 ? rows / rate * (1 - share) / share : 0);
  const std::string eta = share > 0 ? fmt::format("{}:{:02}:{:02}", left / 3600, left / 60 % 60, left % 60) : "unknown";
  const std::string bar = fmt::format("[{:<{}}] ", std::string(static_cast<size_t>(share * kBarWidth), '#'), kBarWidth);
  return fmt::format("{}{:.0f}% {}, ETA {}", with_bar ? bar : "", share * 100, counts, eta);
}

}  // namespace ladle
