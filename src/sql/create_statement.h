#pragma once

#include <string>
#include <string_view>

#include "catalog/definitions.h"

namespace ladle::sql {

// The text as it is written between single quotes.
std::string escaped(std::string_view text);

// A CREATE TABLE, on several lines, that defines the table again.
std::string create_statement(const HiveTable& table);

}  // namespace ladle::sql
