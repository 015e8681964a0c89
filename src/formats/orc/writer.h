#pragma once

#include <memory>

#include "formats/format.h"

namespace ladle {

// Throws if ORC lacks the codec.
void require_orc_codec(const FormatSpec& spec);

std::unique_ptr<BatchWriter> open_orc_writer(const FormatSpec& spec, const Columns& columns, OutputFile& file,
                                             Losses& losses);

}  // namespace ladle
