#pragma once

#include <arrow/io/type_fwd.h>
#include <arrow/util/type_fwd.h>

#include <memory>

#include "storage/file_system.h"

// Hadoop's framing of raw Snappy and LZ4. A block is its uncompressed size, then chunks, each its compressed size and
// bytes. The sizes are 32-bit and big-endian.
namespace ladle {

std::unique_ptr<OutputFile> write_hadoop_blocks(std::unique_ptr<arrow::util::Codec> codec, OutputFile& file);

std::shared_ptr<arrow::io::InputStream> read_hadoop_blocks(std::unique_ptr<arrow::util::Codec> codec,
                                                           std::shared_ptr<arrow::io::InputStream> input);

}  // namespace ladle
