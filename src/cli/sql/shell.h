#pragma once

#include "sql/session.h"

namespace ladle {

// Reads statements from the terminal until it ends or the user quits. An error ends only its statement.
void run_shell(sql::Session& session);

}  // namespace ladle
