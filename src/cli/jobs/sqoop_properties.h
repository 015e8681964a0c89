#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "jobs/job_store.h"

// Saved jobs in the form of Sqoop's `job --show`.
namespace ladle {

// A flag for which Sqoop has no property shows as ladle.flag.NAME.
std::string describe_job(const SavedJob& job);

// Every job in the text, which may hold log lines around them. Throws at a property that it cannot carry over.
std::vector<SavedJob> parse_job_descriptions(std::string_view text);

}  // namespace ladle
