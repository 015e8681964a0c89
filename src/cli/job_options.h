#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>

#include "cli/tool.h"

// What import and export have in common.
namespace ladle {

// -m, --validate, and the flags that tuned Sqoop's MapReduce job.
const FlagGroup& job_flags();
void check_job_flags(const Arguments& arguments);

// Logs Sqoop's "Transferred" line, and adds to the report.
void record_transfer(Invocation& invocation, std::string_view logger, int64_t rows, int64_t bytes,
                     std::chrono::steady_clock::time_point start);

}  // namespace ladle
