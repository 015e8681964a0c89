#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

// The Java spellings that Sqoop's arguments inherit.
namespace ladle {

// The text of a string literal. An escape that Java lacks, such as \N, stays as it is.
std::string unescape_java(std::string_view literal);

// One character, as UTF-8: itself, an escape such as \t, or \0 and its code in octal or, after an x, in hex.
std::string parse_delimiter(std::string_view text, std::string_view flag);

// Of text whose lines end in LF.
std::vector<std::pair<std::string, std::string>> parse_java_properties(std::string_view text);

}  // namespace ladle
