#pragma once

#include <string>

#include "db/connection.h"
#include "db/odbc/drivers.h"

namespace ladle::odbc {

// What to hand the driver manager, with the password in it. Throws, naming the driver, if that is not installed.
std::string connection_string(const ConnectionSettings& settings, const Installed& installed);

}  // namespace ladle::odbc
