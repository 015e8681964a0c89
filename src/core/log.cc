#include "core/log.h"

#include <absl/strings/ascii.h>
#include <absl/time/clock.h>
#include <fmt/format.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <mutex>

namespace ladle::log {
namespace {

constexpr std::string_view kEraseLine = "\r\033[K";

std::atomic<Level> threshold = Level::info;
std::mutex output_mutex;
bool status_shown = false;

void emit(std::string_view text, bool is_status) {
  const std::scoped_lock lock(output_mutex);
  const std::string output = fmt::format("{}{}", status_shown ? kEraseLine : "", text);
  std::fwrite(output.data(), 1, output.size(), stderr);
  status_shown = is_status && !text.empty();
}

}  // namespace

void set_threshold(Level level) { threshold = level; }

void write(Level level, std::string_view logger, std::string_view message) {
  static constexpr std::array kNames = {"DEBUG", "INFO", "WARN", "ERROR"};
  if (level < threshold) return;
  const std::string now = absl::FormatTime("%y/%m/%d %H:%M:%S", absl::Now(), absl::LocalTimeZone());
  emit(fmt::format("{} {} {}: {}\n", now, kNames[static_cast<size_t>(level)], logger, redact(message)), false);
}

void show_status(std::string_view text) { emit(text, true); }

std::string redact(std::string_view text) {
  constexpr std::string_view kKey = "password=";
  const std::string lower = absl::AsciiStrToLower(text);
  std::string result;
  size_t copied = 0;
  for (size_t key = lower.find(kKey); key != std::string::npos; key = lower.find(kKey, copied)) {
    const size_t value = key + kKey.size();
    result.append(text.substr(copied, value - copied)).append("***");
    copied = std::min(text.find_first_of("&; \n", value), text.size());
  }
  return result.append(text.substr(copied));
}

}  // namespace ladle::log
