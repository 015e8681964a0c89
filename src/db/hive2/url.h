#pragma once

#include <string_view>

#include "db/jdbc_url.h"

namespace ladle::hive2 {

// What follows jdbc:hive2:, which is //host[:port][,host2]/database;property=value?setting=value#variable=value.
// Settings and variables become the properties set:hiveconf:NAME and set:hivevar:NAME, in their own case.
JdbcUrl parse_url(std::string_view text);

}  // namespace ladle::hive2
