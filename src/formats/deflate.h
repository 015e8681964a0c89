#pragma once

#include <memory>

#include "formats/codec.h"
#include "storage/file_system.h"

namespace ladle {

// For the blocks of Parquet and Avro, and what ORC's library uses. Level 6 takes three times as long.
inline constexpr int kBlockDeflateLevel = 2;

// A gzip or zlib stream at the usual level, through zlib-ng, which is over twice as fast as the zlib behind Arrow.
std::unique_ptr<OutputFile> write_deflated(Codec codec, OutputFile& file);

}  // namespace ladle
