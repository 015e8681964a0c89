#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/stream.h"
#include "db/loader.h"

namespace ladle {

class Rejects;

struct LoadCounts {
  int64_t inserted = 0;
  int64_t updated = 0;
  int64_t unmatched = 0;

  int64_t total() const { return inserted + updated + unmatched; }
  LoadCounts& operator+=(const LoadCounts& other);
};

// Writes batches in a connection's open transaction, and adds to `counts`. When the server refuses a batch, it finds
// the rows to blame by sending halves of it, each under a savepoint.
std::unique_ptr<BatchWriter> open_row_sender(Connection& connection, const LoadTarget& target, Losses& losses,
                                             Rejects* rejects, LoadCounts& counts);

}  // namespace ladle
