#include "formats/orc/calendar_mark.h"

#include <cstdint>

#include "core/error.h"

namespace ladle {
namespace {

// Field numbers and values from orc_proto.proto.
constexpr uint64_t kPostScriptFooterLength = 1;
constexpr uint64_t kPostScriptCompression = 2;
constexpr uint64_t kFileTailFooter = 2;
constexpr uint64_t kFooterCalendar = 11;
constexpr uint64_t kProlepticGregorian = 2;

struct ProtoField {
  uint64_t number = 0;  // Or the length of `bytes`.
  std::string_view bytes;
};

uint64_t take_varint(std::string_view& message) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64 && !message.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(message.front());
    message.remove_prefix(1);
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  fail("an ORC footer is damaged");
}

// The last one wins. The messages that we look into hold only varints and length-delimited fields.
ProtoField find_field(std::string_view message, uint64_t wanted) {
  ProtoField found;
  while (!message.empty()) {
    const uint64_t tag = take_varint(message);
    ProtoField field{take_varint(message), {}};
    if ((tag & 7) == 2) field.bytes = message.substr(0, field.number);
    message.remove_prefix(field.bytes.size());
    if (tag >> 3 == wanted) found = field;
  }
  return found;
}

std::string varint_field(uint64_t number, uint64_t value) {
  std::string bytes(1, static_cast<char>(number << 3));
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

}  // namespace

std::string mark_proleptic(std::string_view tail) {
  const size_t postscript_size = static_cast<uint8_t>(tail.back());
  const size_t footer_end = tail.size() - 1 - postscript_size;
  std::string_view postscript = tail.substr(footer_end, postscript_size);

  // A message may be continued, and a compressed stream may hold a chunk that is stored as it is.
  std::string addition = varint_field(kFooterCalendar, kProlepticGregorian);
  if (find_field(postscript, kPostScriptCompression).number != 0) {
    addition.insert(0, {static_cast<char>(addition.size() << 1 | 1), 0, 0});
  }
  take_varint(postscript);  // The footer's length is the first field.
  const uint64_t footer_size = take_varint(postscript) + addition.size();
  const std::string new_postscript = varint_field(kPostScriptFooterLength, footer_size).append(postscript);
  return std::string(tail.substr(0, footer_end)) + addition + new_postscript + static_cast<char>(new_postscript.size());
}

bool is_marked_proleptic(std::string_view file_tail) {
  return find_field(find_field(file_tail, kFileTailFooter).bytes, kFooterCalendar).number == kProlepticGregorian;
}

}  // namespace ladle
