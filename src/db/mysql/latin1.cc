#include "db/mysql/latin1.h"

#include <simdutf.h>

namespace ladle::mysql {

std::string stored_latin1_bytes(std::string_view utf8) {
  // MySQL's latin1 is Windows-1252, with that page's five unassigned bytes kept as control characters.
  constexpr std::u16string_view kFrom0x80 = u"€\u0081‚ƒ„…†‡ˆ‰Š‹Œ\u008DŽ\u008F\u0090‘’“”•–—˜™š›œ\u009DžŸ";
  std::u16string characters(utf8.size(), 0);
  characters.resize(simdutf::convert_utf8_to_utf16(utf8.data(), utf8.size(), characters.data()));
  std::string bytes;
  for (const char16_t character : characters) {
    bytes += static_cast<char>(character < 0x100 ? character : 0x80 + kFrom0x80.find(character));
  }
  return bytes;
}

}  // namespace ladle::mysql
