#pragma once

#include <functional>
#include <memory>
#include <string>

#include "db/connection.h"

namespace ladle {

class Patience;

// The server went away, or ended the session.
class LostConnection : public DatabaseError {
 public:
  explicit LostConnection(const std::string& message) : DatabaseError(Kind::other, message) {}
};

// If `attempt` loses a connection, waits for the server, puts a new one in `connection`, and starts it again. So it
// must have changed nothing by then.
void retry_if_lost(std::unique_ptr<Connection>& connection, const ConnectionSettings& settings, Patience& patience,
                   const std::function<void()>& attempt);

}  // namespace ladle
