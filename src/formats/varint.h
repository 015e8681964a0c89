#pragma once

#include <cstdint>

namespace ladle {

// Seven bits to a byte, the lowest first. `Unsigned` has 64 or 128 bits.
template <typename Unsigned>
[[gnu::always_inline]] inline char* put_varint(char* out, Unsigned value) {
  for (; value >= 0x80; value >>= 7) *out++ = static_cast<char>(value | 0x80);
  *out = static_cast<char>(value);
  return out + 1;
}

// Moves the sign to the lowest bit, so that a small negative number has a short varint.
inline uint64_t zigzag(int64_t value) {
  return (static_cast<uint64_t>(value) << 1) ^ static_cast<uint64_t>(value >> 63);
}

}  // namespace ladle
