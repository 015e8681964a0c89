#pragma once

#include <arrow/io/type_fwd.h>

#include <memory>

#include "storage/file_system.h"

// The files of Hadoop's LzopCodec. The LZO library is GPL, so the bytes pass through the lzop program on PATH.
namespace ladle {

std::unique_ptr<OutputFile> write_lzop(OutputFile& file);

std::shared_ptr<arrow::io::InputStream> read_lzop(std::shared_ptr<arrow::io::InputStream> input);

}  // namespace ladle
