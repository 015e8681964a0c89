#pragma once

#include <memory>

#include "formats/format.h"
#include "formats/text/record_stream.h"
#include "formats/text/sample.h"

namespace ladle {

struct SampledTextFile {
  TextFile file;
  FormatSpec spec;
  TextSample sample;
};

std::unique_ptr<BatchReader> open_text_reader(std::shared_ptr<const SampledTextFile> file, const FileRange& range,
                                              const ReadRequest& request, Losses& losses);

}  // namespace ladle
