#include "db/increment.h"

#include <absl/time/clock.h>
#include <fmt/format.h>

#include <cstdlib>
#include <map>
#include <thread>
#include <utility>

#include "core/calendar.h"
#include "core/log.h"
#include "core/strings.h"
#include "db/check_column.h"
#include "db/sql_text.h"

// The watermark follows the highest value that the table shows, not the clock, so it cannot run ahead of writers whose
// clock or zone is behind. It is taken first; the writers that could still commit a lower value are then waited for.
namespace ladle {
namespace {

using Mode = IncrementRequest::Mode;
using Value = CheckColumn::Value;

constexpr std::string_view kLogger = "tool.ImportTool";
constexpr std::string_view kNoRows = "1 = 0";

std::string query_as_table(const std::string& query) { return parenthesise(without_terminator(query)) + " q"; }

CheckColumn find_check_column(Connection& connection, const Selection& selection, const std::string& name) {
  Columns columns;
  std::string from;
  if (selection.query.empty()) {
    TableInfo table = require_table(connection, selection.table);
    columns = std::move(table.columns);
    from = table.sql_name;
  } else {
    const std::string query = replace_all(without_terminator(selection.query), kConditions, "(1 = 1)");
    columns = connection.describe_query(query);
    from = query_as_table(query);
  }
  return {connection, columns[column_index(columns, unqualified(name, columns), "--check-column")], from};
}

// Such as 90, 15m, 2h or 1d.
int64_t parse_duration(const std::string& text) {
  static const std::map<char, int64_t> kSeconds = {{'s', 1}, {'m', 60}, {'h', 3600}, {'d', 86'400}};
  const auto unit = kSeconds.find(text.back());
  const auto amount = to_integer(unit == kSeconds.end() ? text : text.substr(0, text.size() - 1));
  if (!amount || *amount < 0 || *amount > 1'000'000)
    fail("--overlap needs a time such as 90s, 15m, 2h or 1d, not {}", show(text));
  return *amount * (unit == kSeconds.end() ? 1 : unit->second) * kMicrosPerSecond;
}

class Planner {
 public:
  Planner(Connection& connection, const Selection& selection, const IncrementRequest& request)
      : connection_(connection),
        request_(request),
        check_(find_check_column(connection, selection, request.check_column)),
        zone_(request.time_zone ? TimeZone::named(*request.time_zone) : TimeZone::local()),
        where_(selection.query.empty() ? selection.where : ""),
        last_(request.last_value ? check_.parse(*request.last_value) : std::nullopt),
        increment_{.selection = selection} {
    if (request.mode == Mode::lastmodified && !check_.holds_times()) {
      fail("--incremental lastmodified needs a column of dates or timestamps, and {} is {}", check_.column().name,
           check_.column().type_label());
    }
  }

  Increment plan() {
    log::info(kLogger, "Incremental import based on column {}", connection_.quote_name(check_.column().name));
    if (last_) log::info(kLogger, "Lower bound value: {}", check_.spell(*last_));
    check_.require_sortable(where_);
    const std::string reread = lower_bound_with_overlap();
    const std::optional<Value> highest = highest_settled_value();
    if (highest) advance_to(*highest);
    if (request_.merges) {
      narrow(reread.empty() ? "" : reread + " OR " + check_.is_null());
    } else {
      take_once(highest);
    }
    return std::move(increment_);
  }

 private:
  std::string_view lower_relation() const { return request_.mode == Mode::append ? ">" : ">="; }
  std::string lower_bound() const { return last_ ? check_.compare(lower_relation(), *last_) : ""; }

  std::string lower_bound_with_overlap() const {
    if (request_.overlap.empty()) return lower_bound();
    if (check_.holds_times()) {
      const int64_t overlap = parse_duration(request_.overlap);
      return last_ ? check_.compare(lower_relation(), Value{.micros = last_->micros - overlap}) : "";
    }
    const auto overlap = to_integer(request_.overlap);
    if (!overlap || *overlap < 0)
      fail("--overlap needs a whole number for {}, not {}", check_.column().name, show(request_.overlap));
    return last_ ? check_.compare(lower_relation(), fmt::format("{} - {}", last_->number, *overlap)) : "";
  }

  // The highest value at or below which no row is still to come.
  std::optional<Value> highest_settled_value() {
    const std::string past = request_.mode == Mode::lastmodified ? check_.compare("<=", connection_.clock()) : "";
    std::optional<Value> highest = check_.highest(all_of({where_, lower_bound(), past}));
    if (!highest) return std::nullopt;
    if (check_.holds_times() && !check_.holds_dates()) outlast_tick_of(highest->micros);
    if (!await_writers()) return std::nullopt;
    const std::optional<Value> open = first_open_value();
    if (!open || highest->micros < open->micros) return highest;
    log::info(kLogger, "Rows may still be written with values from {} on, so the next run takes those{}.",
              check_.spell(*open), request_.merges ? " again" : "");
    return check_.highest(all_of({where_, lower_bound(), check_.compare("<", *open)}));
  }

  // Writers stamp many rows with one second or millisecond. In any zone, a day-old one has passed.
  static void outlast_tick_of(int64_t micros) {
    if (absl::ToUnixMicros(absl::Now()) - micros > kMicrosPerDay) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(micros % kMicrosPerSecond == 0 ? 1000 : 20));
  }

  bool await_writers() {
    const Writers writers = connection_.await_writers(check_.scan_sql(), request_.patience);
    if (writers == Writers::unseen && request_.overlap.empty()) {
      log::warn(kLogger,
                "This account or server does not show the table's writers, so a row that commits late could be "
                "missed; --overlap with --merge-key reads such rows in the next run.");
    }
    increment_.is_held = writers == Writers::still_open;
    if (increment_.is_held) {
      log::warn(kLogger, "A transaction that writes to the table is still open after {} s, so the watermark stays {}.",
                request_.patience.count(), last_ ? "at " + check_.spell(*last_) : "unset");
    }
    return !increment_.is_held;
  }

  // Today is not over; and a transaction that has written nothing yet may stamp its rows with its start.
  std::optional<Value> first_open_value() const {
    if (!check_.holds_times()) return std::nullopt;
    const std::optional<int64_t> oldest = connection_.oldest_transaction();
    if (!oldest && !check_.holds_dates()) return std::nullopt;
    const int64_t instant = oldest.value_or(absl::ToUnixMicros(absl::Now()));
    const int64_t micros = zone_of(*check_.column().type).empty() ? zone_.to_wall_clock(instant) : instant;
    return Value{.micros = floor_divide(micros, check_.step()) * check_.step()};
  }

  void advance_to(Value value) {
    if (request_.mode == Mode::lastmodified) value.micros += check_.step();
    log::info(kLogger, "Upper bound value: {}", check_.spell(value));
    const auto saved = request_.saved_value ? check_.parse(*request_.saved_value) : std::nullopt;
    const auto size_of = [](const Value& of) {
      return of.number.empty() ? static_cast<long double>(of.micros) : std::strtold(of.number.c_str(), nullptr);
    };
    if (!saved || size_of(value) >= size_of(*saved)) increment_.next_value = check_.spell(value);
  }

  // With no key to merge by, no run may read a row that another has.
  void take_once(const std::optional<Value>& highest) {
    std::string condition = highest ? all_of({lower_bound(), check_.compare("<=", *highest)}) : std::string(kNoRows);
    increment_.has_rows = highest.has_value();
    // A row that has never been modified belongs to the first run, if there will be no other first run.
    if (request_.mode == Mode::lastmodified && !last_ && highest) return narrow(condition + " OR " + check_.is_null());
    narrow(condition);
    increment_.null_rows = check_.column().nullable ? check_.count(all_of({where_, check_.is_null()})) : 0;
    if (increment_.null_rows == 0) return;
    log::warn(kLogger,
              "{} row(s) have NULL in {}, and this run leaves them out; with --merge-key every run takes them.",
              increment_.null_rows, check_.column().name);
  }

  void narrow(const std::string& condition) {
    Selection& selection = increment_.selection;
    if (condition.empty()) return;
    if (selection.query.empty()) {
      selection.where = all_of({where_, condition});
    } else {
      selection.query = "SELECT * FROM " + query_as_table(selection.query) + where_clause(condition);
    }
  }

  Connection& connection_;
  const IncrementRequest& request_;
  CheckColumn check_;
  TimeZone zone_;
  std::string where_;
  std::optional<Value> last_;
  Increment increment_;
};

}  // namespace

Increment plan_increment(Connection& connection, const Selection& selection, const IncrementRequest& request) {
  return Planner(connection, selection, request).plan();
}

}  // namespace ladle
