#pragma once

#include <memory>

#include "formats/format.h"

namespace ladle::avro {

std::unique_ptr<BatchWriter> open_writer(const FormatSpec& spec, const Columns& columns, OutputFile& file,
                                         Losses& losses);

}  // namespace ladle::avro
