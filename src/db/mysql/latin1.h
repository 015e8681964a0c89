#pragma once

#include <string>
#include <string_view>

namespace ladle::mysql {

// Undoes the server's conversion of a latin1 column to UTF-8, which gives the bytes that it stores.
std::string stored_latin1_bytes(std::string_view utf8);

}  // namespace ladle::mysql
