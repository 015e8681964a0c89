#pragma once

#include <string>
#include <string_view>

// Java's ORC takes dates as Julian before 1582 unless the file's footer says that they are Gregorian throughout.
// The C++ library neither writes nor reads that field, so these functions work on the protobuf bytes.
namespace ladle {

// `tail` is the last bytes of a file, with at least its postscript. Returns them with the field added.
std::string mark_proleptic(std::string_view tail);

// `file_tail` is what orc::Reader::getSerializedFileTail gives.
bool is_marked_proleptic(std::string_view file_tail);

}  // namespace ladle
