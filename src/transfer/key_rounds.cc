#include "transfer/key_rounds.h"

#include <absl/strings/ascii.h>
#include <simdutf.h>
#include <unicode/ucol.h>
#include <unicode/uiter.h>

#include <array>
#include <memory>
#include <string_view>
#include <unordered_map>

#include "core/error.h"
#include "core/value_format.h"

namespace ladle {
namespace {

// Alike for values that differ only in case, accents, blanks, punctuation or the zeros around a number.
class LooseHash {
 public:
  explicit LooseHash(const ColumnView& column) : column_(column) {
    const std::string_view all = column.type() == arrow::Type::STRING ? column.bytes(0, column.rows()) : "";
    is_ascii_ = simdutf::validate_ascii(all.data(), all.size());
  }

  size_t operator()(int64_t row) {
    if (column_.is_null(row)) return 0;
    if (column_.type() == arrow::Type::STRING) {
      const std::string_view text = without_zeros(column_.bytes(row));
      return is_ascii_ ? of_ascii(text) : of_text(text);
    }
    if (column_.holds_bytes()) return of_bytes(column_.bytes(row));
    std::array<char, kMaxScalarText> buffer;
    const std::string_view text(buffer.data(), format_scalar(buffer.data(), column_, row));
    return of_bytes(text == "-0.0" ? text.substr(1) : text);
  }

 private:
  static size_t of_bytes(std::string_view bytes) { return std::hash<std::string_view>()(bytes); }

  // A numeric of any scale travels as text.
  static std::string_view without_zeros(std::string_view text) {
    constexpr std::string_view kPadding = "0.+- ";
    const size_t first = text.find_first_not_of(kPadding);
    return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(kPadding) + 1 - first);
  }

  // A collator would add a tenth to an update's time.
  static size_t of_ascii(std::string_view text) {
    size_t hash = 0;
    for (const char c : text) {
      if (absl::ascii_isalnum(c)) hash = hash * 131 + absl::ascii_tolower(c);
    }
    return hash;
  }

  size_t of_text(std::string_view text) {
    UErrorCode status = U_ZERO_ERROR;
    if (!collator_) {
      collator_.reset(ucol_open("", &status));
      ucol_setAttribute(collator_.get(), UCOL_STRENGTH, UCOL_PRIMARY, &status);
      ucol_setAttribute(collator_.get(), UCOL_ALTERNATE_HANDLING, UCOL_SHIFTED, &status);
    }
    UCharIterator characters;
    uiter_setUTF8(&characters, text.data(), static_cast<int32_t>(text.size()));
    std::array<uint32_t, 2> state{};
    std::array<uint8_t, 4096> sort_key;  // Its start, if it is longer.
    const int32_t size =
        ucol_nextSortKeyPart(collator_.get(), &characters, state.data(), sort_key.data(), sort_key.size(), &status);
    if (U_FAILURE(status)) fail("cannot compare the update keys: ICU's error {}", static_cast<int>(status));
    return of_bytes({reinterpret_cast<const char*>(sort_key.data()), static_cast<size_t>(size)});
  }

  const ColumnView& column_;
  bool is_ascii_;
  std::unique_ptr<UCollator, decltype(&ucol_close)> collator_{nullptr, ucol_close};
};

}  // namespace

std::vector<std::vector<int32_t>> rounds_of_distinct_keys(std::span<const ColumnView> columns,
                                                          const std::vector<size_t>& key, int64_t rows) {
  std::vector<std::vector<int32_t>> rounds;
  std::unordered_map<size_t, size_t> occurrences(rows);  // A collision only costs a round.
  std::vector<LooseHash> hashes;
  hashes.reserve(key.size());
  for (const size_t index : key) hashes.emplace_back(columns[index]);
  for (int32_t row = 0; row < rows; ++row) {
    size_t hash = 0;
    for (LooseHash& hash_of : hashes) hash = hash * 0x9E3779B97F4A7C15 + hash_of(row);
    const size_t round = occurrences[hash]++;
    if (round == rounds.size()) rounds.emplace_back();
    rounds[round].push_back(row);
  }
  return rounds;
}

}  // namespace ladle
