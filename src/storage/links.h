#pragma once

#include "storage/location.h"

namespace ladle {

// Location::canonical, but a last link is followed even if it leads to nothing.
Location follow_links(const Location& location);

}  // namespace ladle
