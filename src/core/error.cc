#include "core/error.h"

#include <fmt/format.h>

#include <cerrno>
#include <system_error>

namespace ladle {

std::string format_message(fmt::string_view format, fmt::format_args args) { return fmt::vformat(format, args); }

void fail_with_errno(std::string_view action, std::string_view subject) {
  fail("cannot {} {}: {}", action, subject, std::generic_category().message(errno));
}

}  // namespace ladle
