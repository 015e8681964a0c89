#pragma once

#include <memory>
#include <string>

#include "db/connection.h"
#include "rpc/transport.h"

namespace ladle::hive2 {

inline constexpr std::string_view kLoginAdvice =
    "check the user, the password, and the URL's auth, principal, ssl and transportMode";

// Who we claim to be, where Kerberos does not say.
std::string user_of(const ConnectionSettings& settings);

// Connects to one of the URL's hosts, and logs in as the URL says.
std::unique_ptr<thrift::Transport> log_in(const ConnectionSettings& settings, const JdbcUrl::Host& host);

}  // namespace ladle::hive2
