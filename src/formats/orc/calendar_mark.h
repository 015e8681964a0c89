#pragma once

#include <cstdint>
#include <string_view>

// Java's ORC takes dates as Julian before 1582 unless the file's footer says that they are Gregorian throughout.
// The C++ library does not read that field, so this works on the protobuf bytes.
namespace ladle {

inline constexpr int kFooterCalendar = 11;
inline constexpr uint64_t kProlepticGregorian = 2;

// `file_tail` is what orc::Reader::getSerializedFileTail gives.
bool is_marked_proleptic(std::string_view file_tail);

}  // namespace ladle
