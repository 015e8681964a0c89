#include "db/postgres/session_sql.h"

#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/time_zone.h"

namespace ladle::postgres {

std::string session_setup(const Connection& connection, const ConnectionSettings& settings) {
  const TimeZone zone = settings.time_zone ? TimeZone::named(*settings.time_zone) : TimeZone::local();
  std::string setup =
      "SET standard_conforming_strings = on; SET DateStyle = ISO; SET extra_float_digits = 3; SET TIME ZONE ";
  setup += zone.is_fixed() ? fmt::format("INTERVAL '{}' HOUR TO MINUTE", format_offset(zone.offset_seconds(0)))
                           : connection.literal({.type = arrow::utf8()}, zone.name());
  if (settings.purpose == ConnectionSettings::Purpose::statements) return setup;
  // As for pg_dump, a policy that would hide rows is then an error.
  if (settings.purpose == ConnectionSettings::Purpose::reading && settings.url.flag("rowSecurity") != true)
    setup += "; SET row_security = off";
  return setup +
         "; SET IntervalStyle = postgres; SET bytea_output = hex; SET array_nulls = on; "
         "SET idle_in_transaction_session_timeout = 0";
}

DatabaseError::Kind error_kind(std::string_view state) {
  using Kind = DatabaseError::Kind;
  // Data, constraint, trigger, check option, size limit, and raised by PL/pgSQL.
  constexpr std::array<std::string_view, 6> kRowClasses = {"22", "23", "27", "44", "54", "P0"};
  return state == "23503"                                           ? Kind::missing_parent
         : state == "55P03" || state == "40P01" || state == "40001" ? Kind::blocked
         : std::ranges::count(kRowClasses, state.substr(0, 2)) > 0  ? Kind::bad_row
                                                                    : Kind::other;
}

}  // namespace ladle::postgres
