#pragma once

#include <string>
#include <string_view>

namespace ladle {

// A file as an editor saved it, with no byte order mark and a line feed for each line end. UTF-16 that has a mark
// becomes UTF-8; other bytes stay as they are. `name` is for messages.
std::string decode_saved_text(std::string_view bytes, std::string_view name);

}  // namespace ladle
