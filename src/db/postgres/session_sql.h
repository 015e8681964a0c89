#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "db/connection.h"

// What takes nothing but statements, and so serves libpq and ODBC alike.
namespace ladle::postgres {

// Statements that make the server print and read values as ladle expects.
std::string session_setup(const Connection& connection, const ConnectionSettings& settings);
DatabaseError::Kind error_kind(std::string_view state);

// As the methods of Connection.
int64_t estimate_rows(Connection& connection, const std::string& sql);
std::optional<TableCut> cut_by_page(Connection& connection, const TableInfo& table, const std::string& where,
                                    size_t readers);
void start_snapshot(Connection& connection, const std::string& sql);
std::optional<std::string> export_snapshot(Connection& connection, const std::string& sql);
void join_snapshot(Connection& connection, const std::string& name, const std::string& sql);

}  // namespace ladle::postgres
