#pragma once

#include "cli/tool.h"
#include "db/connection.h"

namespace ladle {

const FlagGroup& connection_flags();
// Those of them that say who logs in.
const FlagGroup& login_flags();

// May prompt for the password.
ConnectionSettings read_connection_settings(Invocation& invocation, ConnectionSettings::Purpose purpose);
// The same for --via, a server of the cluster `source`.
ConnectionSettings read_via_settings(Invocation& invocation, const Cluster& source);
// For --to-connect, which shares no credentials with --connect.
ConnectionSettings read_target_connection_settings(Invocation& invocation);

// -m, which is 4 unless given.
size_t connection_count(const Arguments& arguments);

}  // namespace ladle
