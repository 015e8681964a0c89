#pragma once

#include <string>
#include <string_view>

#include "db/connection.h"
#include "db/odbc/drivers.h"

namespace ladle::odbc {

// Whether URLs of the scheme are reached through ODBC.
bool serves(std::string_view scheme);

// What to hand the driver manager, with the password in it. Throws, naming the driver, if that is not installed.
std::string connection_string(const ConnectionSettings& settings, const Installed& installed);

}  // namespace ladle::odbc
