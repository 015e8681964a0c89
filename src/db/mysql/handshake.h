#pragma once

#include <memory>

#include "db/connection.h"

struct st_mysql;

namespace ladle::mysql {

using Handle = std::unique_ptr<st_mysql, void (*)(st_mysql*)>;

// Logs in at the first of the URL's hosts that answers, as its TLS and timeout properties say.
Handle log_in(const ConnectionSettings& settings);

// A server may ask for any of the client's files. After this it gets none.
void refuse_local_files(st_mysql* handle);

}  // namespace ladle::mysql
