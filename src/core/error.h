#pragma once

#include <fmt/base.h>

#include <stdexcept>
#include <string>
#include <string_view>

namespace ladle {

// A failure that the user can act on. Its message is one line, and names the cause and any cure.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Keeps <fmt/format.h> out of headers that every file includes.
std::string format_message(fmt::string_view format, fmt::format_args args);

template <typename... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(format_message(format.get(), fmt::make_format_args(args...)));
}

// Throws "cannot <action> <subject>: <errno's text>".
[[noreturn]] void fail_with_errno(std::string_view action, std::string_view subject);

}  // namespace ladle
