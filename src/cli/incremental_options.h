#pragma once

#include "cli/arguments.h"
#include "db/increment.h"

namespace ladle {

const FlagGroup& incremental_flags();
void check_incremental_flags(const Arguments& arguments);

// Whether the imported rows replace those with the same --merge-key.
bool merges(const Arguments& arguments);

// `saved_value` is a saved job's watermark.
IncrementRequest read_increment_request(const Arguments& arguments, const std::optional<std::string>& saved_value);

}  // namespace ladle
