#pragma once

#include <memory>

#include "formats/format.h"

namespace ladle {

std::unique_ptr<BatchWriter> open_text_writer(const FormatSpec& spec, const Columns& columns, OutputFile& file,
                                              Losses& losses);

}  // namespace ladle
