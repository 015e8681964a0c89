#include "storage/links.h"

#include <filesystem>

namespace ladle {

Location follow_links(const Location& location) {
  constexpr int kMostLinks = 40;  // As in Linux.
  Location real = location.canonical();
  if (!real.shares_store_with(Location::local("/"))) return real;
  for (int links = 0; links < kMostLinks; ++links) {
    std::error_code is_no_link;
    const std::filesystem::path target = std::filesystem::read_symlink(real.path(), is_no_link);
    if (is_no_link) break;
    real = real.with_path((real.parent().path() / target).string()).canonical();
  }
  return real;
}

}  // namespace ladle
