#pragma once

#include "cli/tool.h"
#include "db/connection.h"

namespace ladle {

const FlagGroup& connection_flags();

// May prompt for the password.
ConnectionSettings read_connection_settings(Invocation& invocation, ConnectionSettings::Purpose purpose);

// -m, which is 4 unless given.
size_t connection_count(const Arguments& arguments);

}  // namespace ladle
