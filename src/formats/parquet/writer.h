#pragma once

#include <memory>

#include "formats/format.h"

namespace ladle {

// Throws if Parquet lacks the codec.
void require_parquet_codec(const FormatSpec& spec);

std::unique_ptr<BatchWriter> open_parquet_writer(const FormatSpec& spec, const Columns& columns, OutputFile& file,
                                                 Losses& losses);

}  // namespace ladle
