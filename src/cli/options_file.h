#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ladle {

// Puts each --options-file's words in its place.
std::vector<std::string> expand_options_files(std::span<const std::string> words);

// One word a line. `path` is for messages.
std::vector<std::string> parse_options_file(std::string_view text, std::string_view path);

}  // namespace ladle
