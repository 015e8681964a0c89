#pragma once

#include <string>

#include "publish/publication.h"
#include "storage/cluster.h"

namespace ladle {

// Which tables the latest run of one import-all-tables command has published, as a small local file for each.
// Threads may call it at once for different tables.
class FinishedTables {
 public:
  // `command` tells the runs of one command from those of another. Unless it `resumes`, a run starts a new record.
  FinishedTables(const Cluster& cluster, const std::string& command, bool resumes);

  bool has(const std::string& table) const;

  // Before a commit that is not safe to repeat.
  void announce(const std::string& table, const CommitProof& proof) const;
  void add(const std::string& table) const;

 private:
  Location file_of(const std::string& table, std::string_view state) const;

  const Cluster& cluster_;
  Location directory_;
};

}  // namespace ladle
