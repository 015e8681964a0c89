#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/interrupt.h"
#include "core/parallel.h"
#include "db/connection.h"

namespace ladle {

// Connection::share_snapshot for a database whose snapshots have names. Returns whether the leader has one by then.
inline bool share_by_name(Connection& leader, const std::string& sql,
                          std::vector<std::unique_ptr<Connection>>& followers) {
  if (followers.empty()) return false;
  const std::optional<std::string> name = leader.export_snapshot(sql);
  try {
    if (!name) throw DatabaseError(DatabaseError::Kind::other, "the server would not hand its snapshot on");
    parallel_for(followers.size(), followers.size(), [&](size_t i) { followers[i]->join_snapshot(*name, sql); });
  } catch (const DatabaseError& error) {
    throw_if_interrupted();
    log_fewer_readers(error.what());
    followers.clear();
  }
  return name.has_value();
}

}  // namespace ladle
