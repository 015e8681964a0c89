#include "jobs/finished_tables.h"

#include <fmt/format.h>

#include <fstream>

#include "core/error.h"
#include "formats/data_file.h"
#include "jobs/proof_json.h"

namespace ladle {
namespace {

constexpr std::string_view kFormatFolder = "all-tables/v1";

}  // namespace

FinishedTables::FinishedTables(const Cluster& cluster, const std::string& command, bool resumes)
    : cluster_(cluster), directory_(cluster.state_directory() / kFormatFolder / checksum_of(command)) {
  if (!resumes) directory_.remove();
  directory_.make_directories();
}

Location FinishedTables::file_of(const std::string& table, std::string_view state) const {
  return directory_ / fmt::format("{}.{}", checksum_of(table), state);
}

bool FinishedTables::has(const std::string& table) const {
  const bool is_done = file_of(table, "done").exists();
  const Location pending = file_of(table, "pending");
  if (!pending.exists()) return is_done;
  // A file that was cut short was never followed by a commit.
  const auto json = nlohmann::json::parse(pending.read_all(), nullptr, /*allow_exceptions=*/false);
  if (!is_done && (json.is_discarded() || !proof_from_json(json, cluster_).was_committed())) {
    pending.remove();
    return false;
  }
  add(table);
  return true;
}

void FinishedTables::announce(const std::string& table, const CommitProof& proof) const {
  file_of(table, "pending").write_new(proof_to_json(proof).dump());
  directory_.file_system().sync_directory(directory_.path());
}

void FinishedTables::add(const std::string& table) const {
  const Location done = file_of(table, "done");
  if (!std::ofstream(done.path())) fail_with_errno("create", done.path());
  const Location pending = file_of(table, "pending");
  if (!pending.exists()) return;
  const Location mark = proof_from_json(nlohmann::json::parse(pending.read_all()), cluster_).mark;
  if (!mark.name().starts_with(kStagingPrefix)) return;
  directory_.file_system().sync_directory(directory_.path());
  mark.remove();
}

}  // namespace ladle
