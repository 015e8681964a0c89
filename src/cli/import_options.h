#pragma once

#include "cli/tool.h"
#include "db/read_plan.h"
#include "formats/format.h"

namespace ladle {

// What import and import-all-tables both take, and what only import does.
const FlagGroup& format_flags();
const FlagGroup& import_output_flags();
const FlagGroup& single_table_flags();
// A tool's own groups, then all that both take.
std::vector<const FlagGroup*> import_groups(std::vector<const FlagGroup*> own);

// Throws if flags contradict each other.
void check_import_flags(const Arguments& arguments);

// Without the table, which import-all-tables supplies.
Selection read_selection(const Arguments& arguments);

// The format that an --as- flag names, or null.
const Format* chosen_format(const Arguments& arguments);
// For a directory.
FormatSpec read_format_spec(const Arguments& arguments);
// What -z means. Nothing for a format that is compressed anyway.
std::optional<Codec> codec_of_compress_flag(const Format& format);

}  // namespace ladle
