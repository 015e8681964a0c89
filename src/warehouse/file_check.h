#pragma once

#include <memory>

#include "catalog/definitions.h"
#include "transfer/file_source.h"

// Whether files that were written elsewhere suit a table.
namespace ladle {

// Throws, naming the way to convert it, unless the file's content is in the format of its `spec`.
void require_format(const InputFile& file, const HiveTable& table);

// Reads a file that a manifest lists as it was written, into the table's data columns.
std::unique_ptr<FileSource> read_as_written(InputFile file, const HiveTable& table, Losses& losses);

// Throws if the file is damaged, of another format or delimiter, or has other columns. Returns false for text of which
// the table would return other values than its manifest vouches for.
bool table_reads_rightly(InputFile file, const HiveTable& table, Losses& losses);

// For a new table or partition at a directory that may hold files. Throws unless the table reads them all rightly.
void require_fitting_files(const Location& directory, const HiveTable& table);

}  // namespace ladle
