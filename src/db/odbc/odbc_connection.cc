#include "db/odbc/odbc_connection.h"

#include <array>
#include <cstdlib>
#include <mutex>

#include "core/strings.h"
#include "core/value_format.h"
#include "db/odbc/connection_string.h"
#include "db/odbc/statement.h"

namespace ladle {
namespace {

// The drivers of Oracle, IBM and PostgreSQL take the encoding of statements and names from these.
void make_clients_speak_utf8() {
  static std::once_flag once;
  std::call_once(once, [] {
    setenv("NLS_LANG", "AMERICAN_AMERICA.AL32UTF8", /*overwrite=*/1);
    setenv("PGCLIENTENCODING", "UTF8", /*overwrite=*/1);
    setenv("DB2CODEPAGE", "1208", /*overwrite=*/1);
  });
}

odbc::Session::Options session_options(const ConnectionSettings& settings) {
  constexpr int64_t kLoginSeconds = 30;
  const std::string dialect = settings.url.property("LadleDialect").value_or("");
  if (!dialect.empty() && dialect != "standard") fail("LadleDialect can only be standard, not {}", show(dialect));
  make_clients_speak_utf8();
  return {.connection_string = odbc::connection_string(settings, odbc::installed_drivers()),
          .address = settings.url.address(),
          .login_seconds = settings.url.number("loginTimeout").value_or(kLoginSeconds),
          .keeps_to_the_standard = !dialect.empty()};
}

}  // namespace

OdbcConnection::OdbcConnection(const ConnectionSettings& settings)
    : settings_(settings), zone_(settings.time_zone), session_(session_options(settings)) {
  dialect().start_session(*this, settings_);
}

QueryResult OdbcConnection::execute(const std::string& sql) {
  const odbc::Statement statement(session_);
  statement.execute(sql);
  return statement.take_result();
}

std::optional<std::string> OdbcConnection::instant_literal(int64_t micros) const {
  std::array<char, kMaxScalarText> text;
  return dialect().instant_literal({text.data(), format_timestamp(text.data(), micros)});
}

}  // namespace ladle
