#pragma once

#include <span>
#include <string>
#include <string_view>

namespace ladle {

// Runs one command line, and returns the exit status. `program` is the name that it was started by.
int run_program(std::string_view program, std::span<const std::string> words);

}  // namespace ladle
