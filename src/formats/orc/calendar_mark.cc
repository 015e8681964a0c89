#include "formats/orc/calendar_mark.h"

#include <cstdint>

#include "core/error.h"

namespace ladle {
namespace {

// Field numbers and values from orc_proto.proto.
constexpr uint64_t kFileTailFooter = 2;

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

}  // namespace

bool is_marked_proleptic(std::string_view file_tail) {
  return find_field(find_field(file_tail, kFileTailFooter).bytes, kFooterCalendar).number == kProlepticGregorian;
}

}  // namespace ladle
