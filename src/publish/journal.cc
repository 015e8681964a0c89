#include "publish/journal.h"

#include <nlohmann/json.hpp>
#include <ranges>
#include <set>
#include <utility>

#include "core/error.h"
#include "core/log.h"
#include "formats/data_file.h"

namespace ladle {
namespace {

constexpr int kFormatVersion = 1;
constexpr std::string_view kFileName = "journal.json";

std::string version_of(const Location& file) {
  const auto info = file.stat();
  return info ? std::to_string(info->size) + "@" + std::to_string(info->modified_millis) : "none";
}

}  // namespace

Journal::Journal(Location staging) : staging_(std::move(staging)) {}

void Journal::move(const Location& from, const Location& to) { steps_.push_back({from.path(), to.path()}); }

void Journal::retire(const Location& location) {
  // What is retired stays as private as its parent kept it.
  const Location parent = location.parent();
  const bool leaves_parent = !parent.contains(staging_);
  const Location holder = leaves_parent ? staging_ / ("from-" + checksum_of(parent.path())) : staging_;
  if (leaves_parent && !holder.exists()) {
    holder.make_directories();
    holder.file_system().copy_access(parent.path(), holder.path());
  }
  steps_.push_back({location.path(), (holder / ("old-" + std::to_string(steps_.size()))).path(), true});
}

void Journal::adopt(const Location& file, const Location& to) {
  user_file_versions_[file.path()] = version_of(file);
  move(file, to);
}

void Journal::consume(const Location& file) {
  user_file_versions_[file.path()] = version_of(file);
  retire(file);
}

// Whether a dead job's step must leave its user's path alone, since the file that it meant is no longer there.
bool Journal::is_overtaken(const Step& step) const {
  const auto version = user_file_versions_.find(step.from);
  if (!is_resumed_ || version == user_file_versions_.end()) return false;
  if (staging_.with_path(step.to).exists()) return true;
  const Location file = staging_.with_path(step.from);
  if (version_of(file) == version->second) return false;
  if (!step.retires) {
    log::warn("ladle.Publisher", "{} was replaced or removed since that job died, and is left out.", file.to_string());
  }
  return true;
}

void Journal::replace_directory(const Location& staged, const Location& target) {
  const auto existing = target.stat();
  if (!existing || !existing->is_directory ||
      (!target.contains(staging_) && target.file_system().can_replace(target.path()))) {
    if (existing) retire(target);
    return move(staged, target);
  }
  for (const FileInfo& entry : target.list()) {
    if (!entry.name.starts_with(kStagingPrefix)) retire(target / entry.name);
  }
  // In reverse, so that _SUCCESS follows the data.
  for (const FileInfo& entry : staged.list() | std::views::reverse) move(staged / entry.name, target / entry.name);
}

bool Journal::try_atomically() {
  if (!action_.empty() || !staging_.file_system().renames_atomically()) return false;
  if (steps_.size() <= 1) {
    roll_forward();
    return true;
  }
  const bool is_swap = steps_.size() == 2 && steps_[0].retires && steps_[0].from == steps_[1].to &&
                       staging_.contains(staging_.with_path(steps_[1].from));
  if (!is_swap || !staging_.file_system().exchange(steps_[1].from, steps_[1].to)) return false;
  is_swapped_ = true;
  steps_[0].to = steps_[1].from;
  sync_parents();
  return true;
}

void Journal::save() const {
  nlohmann::json steps = nlohmann::json::array();
  for (const Step& step : steps_) steps.push_back({{"from", step.from}, {"to", step.to}, {"retires", step.retires}});
  const nlohmann::json journal = {{"format_version", kFormatVersion},
                                  {"staging", staging_.path()},
                                  {"steps", steps},
                                  {"action", action_},
                                  {"user_files", user_file_versions_}};
  const Location draft = staging_ / "journal.draft";
  draft.write_new(journal.dump());
  FileSystem& files = staging_.file_system();
  files.sync_directory(staging_.parent().path());
  files.rename(draft.path(), (staging_ / kFileName).path());
  files.sync_directory(staging_.path());
}

bool Journal::is_saved_in(const Location& staging) { return (staging / kFileName).exists(); }

Journal Journal::load(const Location& staging) {
  Journal journal(staging);
  const auto json = nlohmann::json::parse((staging / kFileName).read_all());
  if (json.at("format_version") != kFormatVersion) {
    fail("a newer ladle left unfinished work in {}; run that version on this target", staging.to_string());
  }
  if (const std::string origin = json.value("staging", staging.path()); origin != staging.path()) {
    fail("{} is a copy of a job's unfinished work in {}; let ladle finish that there, and copy the directory again",
         staging.to_string(), origin);
  }
  for (const auto& step : json.at("steps"))
    journal.steps_.push_back({step.at("from"), step.at("to"), step.at("retires")});
  journal.action_ = json.at("action");
  journal.user_file_versions_ = json.at("user_files");
  journal.is_resumed_ = true;
  return journal;
}

void Journal::confine_to(const Location& root) {
  bounds_ = root;
  for (const Step& step : steps_) require_confined(step);
}

// Asked again at each step, since an earlier one may have moved a link into its way.
void Journal::require_confined(const Step& step) const {
  if (!bounds_) return;
  const auto is_inside = [&](const std::string& path) {
    const Location given = staging_.with_path(path);
    const Location real = given.parent().canonical() / given.name();
    const bool is_proof = real.parent() == staging_.parent() && real.name().starts_with(kStagingPrefix);
    return given.path() == path && (bounds_->contains(real) || staging_.contains(real) || is_proof);
  };
  // A user's file moves only if its size and time are as the journal says, which a stranger does not know.
  const bool is_users = user_file_versions_.contains(step.from) && staging_.file_system().renames_atomically();
  if ((is_users || is_inside(step.from)) && is_inside(step.to)) return;
  fail(
      "the unfinished job in {} would move {} to {}, outside {}. If that is a table's directory, run a statement on "
      "the "
      "table; otherwise remove the former",
      staging_.to_string(), step.from, step.to, bounds_->to_string());
}

void Journal::erase() const {
  (staging_ / kFileName).remove();
  staging_.file_system().sync_directory(staging_.path());
}

void Journal::roll_forward() const {
  FileSystem& files = staging_.file_system();
  if (!files.renames_atomically()) return copy_forward();
  for (const Step& step : steps_) {
    // A retired path may already hold its replacement, so there it is the destination that tells.
    if (step.retires ? files.stat(step.to).has_value() : !files.stat(step.from) && files.stat(step.to)) continue;
    // Its holder may already have seen the proof and removed it.
    if (is_resumed_ && step.from == (staging_ / kProofName).path() && !files.stat(step.from)) continue;
    if (is_overtaken(step)) continue;
    require_confined(step);
    files.make_directories(staging_.with_path(step.to).parent().path());
    files.rename(step.from, step.to);
  }
  sync_parents();
}

void Journal::roll_back() const {
  FileSystem& files = staging_.file_system();
  if (!files.renames_atomically()) return copy_back();
  if (is_swapped_) files.exchange(steps_[1].from, steps_[1].to);
  for (const Step& step : steps_ | std::views::reverse) {
    if (!files.stat(step.from) && files.stat(step.to)) files.rename(step.to, step.from);
  }
  sync_parents();
}

Location Journal::mark_of(size_t step) const { return staging_ / ("begun-" + std::to_string(step)); }

void Journal::copy_forward() const {
  size_t next = 0;
  while (next + 1 < steps_.size() && mark_of(next + 1).exists()) ++next;
  for (; next < steps_.size(); ++next) {
    const Location to = staging_.with_path(steps_[next].to);
    if (!mark_of(next).exists()) {
      if (to.exists()) fail("cannot publish {}: it exists", to.to_string());
      mark_of(next).write_new("");
    }
    staging_.file_system().resume_rename(steps_[next].from, to.path());
  }
}

void Journal::copy_back() const {
  for (size_t step = steps_.size(); step-- > 0;) {
    if (!mark_of(step).exists()) continue;
    staging_.file_system().resume_rename(steps_[step].to, steps_[step].from);
    mark_of(step).remove();
  }
}

void Journal::discard_retired() const {
  for (const Step& step : steps_) {
    if (!step.retires) continue;
    require_confined(step);
    staging_.file_system().discard(step.to, step.from);
  }
}

void Journal::sync_parents() const {
  std::set<std::string> parents;
  for (const Step& step : steps_) {
    for (const std::string& path : {step.from, step.to}) parents.insert(staging_.with_path(path).parent().path());
  }
  for (const std::string& parent : parents) {
    if (staging_.file_system().stat(parent)) staging_.file_system().sync_directory(parent);
  }
}

}  // namespace ladle
