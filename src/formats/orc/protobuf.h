#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "formats/varint.h"

namespace ladle {

// Builds a Protocol Buffers message. Each method takes a field's number.
class ProtoMessage {
 public:
  ProtoMessage& number(int field, uint64_t value) { return varint(field << 3).varint(value); }
  ProtoMessage& signed_number(int field, int64_t value) { return number(field, zigzag(value)); }

  ProtoMessage& real(int field, double value) {
    varint(field << 3 | 1).bytes_.append(reinterpret_cast<const char*>(&value), sizeof(value));
    return *this;
  }

  ProtoMessage& text(int field, std::string_view value) {
    varint(field << 3 | 2).varint(value.size()).bytes_.append(value);
    return *this;
  }

  ProtoMessage& message(int field, const ProtoMessage& value) { return text(field, value.bytes_); }

  ProtoMessage& numbers(int field, std::span<const uint64_t> values) {
    ProtoMessage packed;
    for (const uint64_t value : values) packed.varint(value);
    return values.empty() ? *this : message(field, packed);
  }

  std::string_view bytes() const { return bytes_; }

 private:
  ProtoMessage& varint(uint64_t value) {
    char buffer[10];
    bytes_.append(buffer, put_varint(buffer, value));
    return *this;
  }

  std::string bytes_;
};

}  // namespace ladle
