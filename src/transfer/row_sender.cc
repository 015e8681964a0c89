#include "transfer/row_sender.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <unordered_set>
#include <utility>

#include "core/strings.h"
#include "core/value_format.h"
#include "db/sql_text.h"
#include "transfer/key_rounds.h"
#include "transfer/merge_keys.h"
#include "transfer/rejects.h"

namespace ladle {
namespace {

using Mode = LoadTarget::Mode;
using Indexes = std::vector<int32_t>;

class RowSender final : public BatchWriter {
 public:
  RowSender(Connection& connection, const LoadTarget& target, Losses& losses, Rejects* rejects, LoadCounts& counts)
      : connection_(connection),
        target_(target),
        losses_(losses),
        rejects_(rejects),
        counts_(counts),
        loader_(connection.open_loader(target)) {}

  void write(Batch& batch) override {
    const std::vector<ColumnView> columns = views_of(batch.columns);
    std::vector<Indexes> rounds;
    if (target_.mode == Mode::update || target_.mode == Mode::update_or_insert) {
      rounds = rounds_of_distinct_keys(columns, target_.update_key, batch.rows);
    } else {
      Indexes& all = rounds.emplace_back(batch.rows);
      std::iota(all.begin(), all.end(), 0);
    }
    Orphans orphans{batch};
    for (const Indexes& round : rounds)
      send(batch, {columns, round}, target_.facts.references_itself ? &orphans.rows : nullptr);
    if (!orphans.rows.empty()) orphans_.push_back(std::move(orphans));
  }

  void finish() override {
    is_adopting_ = true;
    adopt_orphans();
    loader_->check_deferred_constraints();
  }

 private:
  // Rows of a table that refers to itself, whose parents may come later.
  struct Orphans {
    Batch batch;
    Indexes rows;
  };

  // Tries them again while that helps, in alternating directions so that a chain in either order takes one pass.
  void adopt_orphans() {
    for (bool is_last_try = false; !orphans_.empty();) {
      const int64_t loaded_before = counts_.total();
      std::ranges::reverse(orphans_);
      for (Orphans& orphans : orphans_) {
        Indexes rows = std::exchange(orphans.rows, {});
        std::ranges::reverse(rows);
        send(orphans.batch, {views_of(orphans.batch.columns), rows}, is_last_try ? nullptr : &orphans.rows);
      }
      std::erase_if(orphans_, [](const Orphans& orphans) { return orphans.rows.empty(); });
      is_last_try = counts_.total() == loaded_before;
    }
  }

  std::string update_key_of(const Rows& rows, int32_t row) const {
    std::vector<ColumnView> key;
    key.reserve(target_.update_key.size());
    for (const size_t column : target_.update_key) key.push_back(rows.columns[column]);
    ByteBuffer buffer;
    return std::string(encode_key(key, row, buffer));
  }

  // An orphan goes in last, and would undo a later row with its key.
  void require_no_waiting_key(const Batch& batch, const Rows& rows) const {
    if (is_adopting_ || waiting_keys_.empty()) return;
    for (const int32_t row : rows.indexes) {
      if (!waiting_keys_.contains(update_key_of(rows, row))) continue;
      fail(
          "{}: an earlier row with this update key still waits for its parent; put parents first, or give each key "
          "once",
          batch.locate(row).to_string());
    }
  }

  void send(const Batch& batch, const Rows& rows, Indexes* orphans) {
    require_no_waiting_key(batch, rows);
    if (!target_.facts.has_transactions) return send_without_savepoint(batch, rows);
    connection_.transact(TransactionStep::savepoint);
    try {
      const LoadCounts counts = apply(rows);
      connection_.transact(TransactionStep::release_savepoint);
      counts_ += counts;
      return;
    } catch (const DatabaseError& error) {
      const bool lacks_parent = error.kind() == DatabaseError::Kind::missing_parent;
      if (!lacks_parent && error.kind() != DatabaseError::Kind::bad_row) throw;
      if (rows.indexes.size() == 1 && !(lacks_parent && orphans)) {
        reject_or_throw(rejects_, batch, blame(batch, rows.indexes[0], error.what()), losses_);
      }
      if (rows.indexes.size() == 1 && lacks_parent && orphans) {
        orphans->push_back(rows.indexes[0]);
        if (!target_.update_key.empty()) waiting_keys_.insert(update_key_of(rows, rows.indexes[0]));
      }
    }
    connection_.transact(TransactionStep::roll_back_to_savepoint);
    connection_.transact(TransactionStep::release_savepoint);
    if (rows.indexes.size() == 1) return;
    const size_t half = rows.indexes.size() / 2;
    send(batch, rows.part(0, half), orphans);
    send(batch, rows.part(half, rows.indexes.size() - half), orphans);
  }

  void send_without_savepoint(const Batch& batch, const Rows& rows) {
    try {
      counts_ += apply(rows);
    } catch (const DatabaseError& error) {
      fail("{} or a row after it: {}; the rows before that stay in the table",
           batch.locate(rows.indexes[0]).to_string(), error.what());
    }
  }

  LoadCounts apply(const Rows& rows) {
    const int64_t count = std::ssize(rows.indexes);
    if (target_.mode != Mode::update && target_.mode != Mode::update_or_insert) {
      const int64_t existing = loader_->add(rows);
      return {.inserted = count - existing, .updated = existing};
    }
    const std::vector<bool> matched = loader_->update(rows);
    Indexes absent;
    for (size_t i = 0; i < matched.size(); ++i) {
      if (!matched[i]) absent.push_back(rows.indexes[i]);
    }
    if (target_.mode == Mode::update) return {.updated = count - std::ssize(absent), .unmatched = std::ssize(absent)};
    if (!absent.empty()) loader_->add({rows.columns, absent});
    return {.inserted = std::ssize(absent), .updated = count - std::ssize(absent)};
  }

  // The columns to blame are those that the server's message names, itself or through a key.
  Problem blame(const Batch& batch, int32_t row, const std::string& message) const {
    std::vector<std::string> mentioned = words_of(message.substr(0, message.find("Failing row contains")));
    for (const LoadFacts::UniqueKey& key : target_.facts.unique_keys) {
      if (std::ranges::count(mentioned, key.name) > 0) mentioned = key.columns;
    }
    std::vector<std::string> names;
    std::vector<std::string> values;
    for (size_t i = 0; i < target_.columns.size(); ++i) {
      if (std::ranges::count(mentioned, target_.columns[i].name) == 0) continue;
      names.push_back(target_.columns[i].name);
      values.push_back(show(display_text(*batch.columns[i], row)));
    }
    const std::string subject =
        names.empty() ? "the row " + show(batch.locate(row).record) : "value " + join(values, ", ");
    return {row, Loss::refused, join(names, ", "), fmt::format("the database refused {}: {}", subject, message)};
  }

  Connection& connection_;
  const LoadTarget& target_;
  Losses& losses_;
  Rejects* rejects_;
  LoadCounts& counts_;
  std::unique_ptr<Loader> loader_;
  std::vector<Orphans> orphans_;
  std::unordered_set<std::string> waiting_keys_;  // Their update keys.
  bool is_adopting_ = false;
};

}  // namespace

LoadCounts& LoadCounts::operator+=(const LoadCounts& other) {
  inserted += other.inserted;
  updated += other.updated;
  unmatched += other.unmatched;
  return *this;
}

std::unique_ptr<BatchWriter> open_row_sender(Connection& connection, const LoadTarget& target, Losses& losses,
                                             Rejects* rejects, LoadCounts& counts) {
  return std::make_unique<RowSender>(connection, target, losses, rejects, counts);
}

}  // namespace ladle
